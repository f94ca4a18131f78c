"""The case file and the one analysis that every interface calls."""
