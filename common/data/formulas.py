"""The apostrophe that keeps a spreadsheet from evaluating a CSV cell, put on and taken off."""

import re

# A number such as -1 or a lone sign is harmless.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+]?[\d.,]*(?:[eE][-+]?\d+)?%?\s*\Z)[-+=@])")
MAYBE_DEFUSED = re.compile(r"'[-+=@\s]")


def defused(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
