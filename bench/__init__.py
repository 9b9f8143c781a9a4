"""Benchmarks. Run them from the checkout: `python -m bench --help`."""
