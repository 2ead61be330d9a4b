"""The index that `search` and `review` share, and the questions that it answers."""
