"""Checks that the sampler is exact, shared by the tests and by `python -m validation power`.

Each check returns a p-value or an error. docs/exactness.md describes them.
"""
