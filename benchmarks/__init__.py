"""Measurements on the data in ../shared, each beside its peer. Run one with `python -m benchmarks.NAME`."""
