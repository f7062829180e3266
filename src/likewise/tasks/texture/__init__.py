"""Textures of any size."""
