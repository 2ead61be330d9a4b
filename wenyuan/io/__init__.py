"""Files, addresses and the web, and which of their failures may pass."""
