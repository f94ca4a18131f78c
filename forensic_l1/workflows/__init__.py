"""Whole jobs that read and write the user's folders."""
