"""Timings of rsmap beside the loops that users write. Run `python -m benchmarks --help`."""
