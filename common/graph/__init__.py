"""Words and n-grams, the word-document graph, and sparse propagation."""
