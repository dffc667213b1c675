"""Pretrained encoders: tokenising, span alignment, batching and cached encoding."""
