"""Wenyuan turns Chinese page scans into text, and classifies Chinese text corpora."""
