"""The routes of the app, by the part of it that they serve."""
