"""The character n-gram model, and decoding under it."""
