"""Filters learned from a before and an after: `apply`, `learn` and `stylize`."""
