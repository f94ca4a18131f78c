"""Measurements of speech."""
