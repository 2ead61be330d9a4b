"""Prefect tasks: one thin wrapper for each stage of the library."""
