"""Compiled kernels, threads, progress and cancellation."""
