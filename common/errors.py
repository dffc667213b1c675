"""The error that users can cure themselves."""


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the cure; `repro` exits with 2."""
