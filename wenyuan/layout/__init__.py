"""From darkness to glyph boxes in reading order: `straighten.survey`, then `detector`, then `order.find_lines`."""
