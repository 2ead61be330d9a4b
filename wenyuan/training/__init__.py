"""Synthesis, fitting networks and statistical recognizers, and learning a hand."""
