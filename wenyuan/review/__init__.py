"""The proofreading app."""
