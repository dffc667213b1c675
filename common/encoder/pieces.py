"""Cutting a batch into pieces of texts of similar length."""

import numpy as np

MOST_PADDING = 512  # on a processor


def pieces_by_length(
    lengths: np.ndarray, budget: int, *, padded: bool, most_padding: int = MOST_PADDING
) -> list[np.ndarray]:
    """Group the indices of `lengths`, longest first, into pieces of at most `budget` tokens.

    If the pieces will be `padded`, that counts too, and is kept to `most_padding`. A text that
    exceeds the budget is a piece by itself.
    """
    order = np.argsort(-lengths, kind="stable")
    cuts, longest, size, padding = [], 0, 0, 0
    for place, length in enumerate(lengths[order].tolist()):
        taken = longest if padded else length
        size, padding = size + taken, padding + taken - length
        if place == 0 or size > budget or padding > most_padding:
            cuts.append(place)
            longest, size, padding = length, length, 0
    return np.split(order, cuts)[1:]
