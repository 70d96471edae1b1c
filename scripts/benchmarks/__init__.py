"""One module for each section of docs/performance.md, with a `run()` that returns it."""
