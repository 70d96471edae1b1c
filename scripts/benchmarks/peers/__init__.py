"""Other ways to do our jobs. `python -m scripts.benchmarks.peers NAME MATRIX` runs one."""
