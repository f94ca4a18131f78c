"""Recomputing stored outputs, and accounting for every difference."""
