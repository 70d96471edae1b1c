"""Checks, benchmarks and studies. Run one from the top folder, as in `python -m scripts.checks.corpus`."""
