"""Colour for a black-and-white photo: `colorize` and `palette`."""
