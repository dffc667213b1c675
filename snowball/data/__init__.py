"""Sentences with pairs of names, from users' files and from the named datasets."""
