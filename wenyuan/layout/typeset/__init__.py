"""Pages that have punctuation, digits and letters in their lines: modern print, and horizontal handwriting.

Lengths are in working pixels or, where a name or a comment says so, in ems.
"""
