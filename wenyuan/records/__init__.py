"""What the other packages pass between them: pages, drafts, scans, names and errors."""
