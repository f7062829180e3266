"""Kernels: declaring them, compiling them with Numba, and running their cached machine code."""
