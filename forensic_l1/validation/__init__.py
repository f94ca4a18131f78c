"""Error rates: from held-out scores, on outside corpora, and by the papers' own recipes."""
