"""The window's slow work. It runs in another process, because Parselmouth holds the GIL."""
