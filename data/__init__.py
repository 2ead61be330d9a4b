"""The shipped models and samples."""
