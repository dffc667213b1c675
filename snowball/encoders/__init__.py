"""Instances into vectors, and the pre-training of the encoders on the old relations."""
