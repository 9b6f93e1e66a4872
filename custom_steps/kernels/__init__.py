"""The sampler's arithmetic, in NumPy and numba alone."""
