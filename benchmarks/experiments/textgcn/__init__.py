"""TextGCN's experiments."""
