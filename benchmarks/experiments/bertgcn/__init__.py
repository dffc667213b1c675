"""BertGCN's experiments."""
