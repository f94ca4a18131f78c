"""Spectra, frame tracks, formants, stops and the state of a recording."""
