"""Fitting recognizers to labelled or synthetic glyphs."""
