"""From the image of one glyph to the characters it may be."""
