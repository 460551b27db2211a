"""Users' file names, as shown to them."""

import os


def printable(name: str | os.PathLike[str]) -> str:
    """On one line, with control codes and undecodable bytes made harmless."""
    return "".join(char if char.isprintable() else "\ufffd" for char in os.fspath(name))
