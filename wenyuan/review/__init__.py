"""Proofreading and searching an archive."""
