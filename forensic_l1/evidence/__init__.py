"""Calibration, fusion, bounds, metrics and verbal scales: arrays in, arrays out."""
