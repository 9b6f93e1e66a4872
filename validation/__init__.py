"""Studies and benchmarks that are too long for the test suite."""
