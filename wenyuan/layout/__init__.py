"""From ink to candidate glyphs: rules, regions, columns and cuts."""
