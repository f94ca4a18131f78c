"""Building a reference from a corpus."""
