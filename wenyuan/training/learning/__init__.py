"""Adapting a model to one scribe, from a transcription and from corrections."""
