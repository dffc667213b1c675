"""File formats and corpora, read into sentences with targets."""
