"""Reports: one model, rendered as HTML and PDF, and their signatures."""
