"""Measurements of how well the methods work, whose results stand in the docs."""
