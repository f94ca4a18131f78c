"""Data files that ship inside the wheel."""
