"""From pages of text to a book that can be read and cited."""
