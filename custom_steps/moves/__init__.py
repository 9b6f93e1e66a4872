"""The moves, one a file. Each leaves the posterior invariant: see docs/exactness.md."""
