"""Placing words and phones in the audio, and checking that they fit."""
