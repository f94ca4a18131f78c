"""The stored record of a case: its file, folder, log, corrections and result."""
