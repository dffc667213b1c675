"""Each paper's experiments and published figures."""
