"""The stages that turn scans into readings."""
