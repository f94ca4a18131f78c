"""One document model, its sections and figures, laid out as HTML and PDF."""
