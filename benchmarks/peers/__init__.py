"""Other ways to do the same work, for speed comparisons."""
