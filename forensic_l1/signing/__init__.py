"""Keys, signing and verifying."""
