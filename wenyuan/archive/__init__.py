"""Storage: typed records in and out, checksums and commits. It knows nothing of the order of work."""
