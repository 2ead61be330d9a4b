"""Readings in the forms that people and other programs use."""
