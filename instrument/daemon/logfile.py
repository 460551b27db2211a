"""A copy of the log in the data folder, fit to leave the lab in a support bundle."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from instrument.store.folder import LOG_FILE, MB


class _WithoutValues(logging.Formatter):
    """An unforeseen error's text may quote a specimen's id. Its type and place cannot."""

    def format(self, record: logging.LogRecord) -> str:
        own = record.name.startswith("instrument")
        text = record.getMessage() if own else f"{record.name}: {record.levelname}"
        lines = [f"{self.formatTime(record)} {text}\n"]
        error = record.exc_info[1] if record.exc_info else None
        while error is not None:
            lines += [*traceback.format_tb(error.__traceback__), f"{type(error).__name__}\n"]
            error = error.__cause__
        return "".join(lines).rstrip()


@contextmanager
def logging_to(folder: Path) -> Iterator[None]:
    """The file is opened for the first line, by when the daemon has claimed the folder."""
    file = RotatingFileHandler(
        folder / LOG_FILE, maxBytes=2 * MB, backupCount=4, encoding="utf-8", delay=True
    )
    file.setFormatter(_WithoutValues())
    logging.getLogger().addHandler(file)
    with closing(file):
        try:
            yield
        finally:
            logging.getLogger().removeHandler(file)
