"""Colourisation."""
