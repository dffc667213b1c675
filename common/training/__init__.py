"""Devices, progress and checkpoints."""
