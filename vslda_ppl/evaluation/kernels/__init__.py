"""The arithmetic of inference on new documents, in NumPy and numba alone."""
