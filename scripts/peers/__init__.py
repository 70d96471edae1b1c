"""Other ways to do suitecut's jobs, for the benchmarks. `python -m peers NAME MATRIX` runs one."""
