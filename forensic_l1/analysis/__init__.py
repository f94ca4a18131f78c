"""The stages of a case: measuring, corrections, scores, ratios and their explanation."""
