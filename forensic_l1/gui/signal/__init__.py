"""The recording, seen and heard."""
