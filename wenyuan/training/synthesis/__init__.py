"""Glyphs and pages drawn from open fonts, as scribes, presses and scanners would leave them."""
