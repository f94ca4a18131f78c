"""The stored reference: its file, conditions, models, fusion and populations."""
