"""A local page for painting labels, hints and masks, and seeing the result follow."""
