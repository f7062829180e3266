"""Patch-based synthesis: arrays in, a field of correspondences out."""
