"""Likelihood ratios for a speaker's first language, from their spoken English."""
