"""Seeded edits to real projects, and what each does to the full suite."""
