"""The one error that reaches a user as a message rather than a traceback."""


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the cure."""
