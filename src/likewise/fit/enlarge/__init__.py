"""Enlarging crisply, by a small network and a regression on its features."""
