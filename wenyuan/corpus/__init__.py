"""Collecting, classifying and clustering texts."""
