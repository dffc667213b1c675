"""Experiments, their records, and the tables made from the records."""
