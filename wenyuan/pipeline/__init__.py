"""What to run and in what order. Workers draft and read; only the coordinator touches the archive."""
