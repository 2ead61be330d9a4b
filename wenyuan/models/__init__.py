"""The models that read a page: our own, and a second reader."""
