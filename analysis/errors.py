"""The error that a user can act on."""


class InputError(Exception):
    """Input that cannot be used. The message is one line that names the cause."""
