"""From darkness to lines: `segmentation` finds the glyphs, and `order` or `typeset` their lines."""
