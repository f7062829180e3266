"""Texture-by-numbers."""
