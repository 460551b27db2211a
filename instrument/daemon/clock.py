"""Noticing a clock that has gone back, as on a board that has no battery for it."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal

from analysis.results import Flag
from analysis.settings import Frozen
from instrument.errors import ConflictError

_TOLERANCE = timedelta(seconds=5)


class ClockError(ConflictError):
    """The same request will do the second time."""


class ClockStatus(Frozen):
    state: Literal["ok", "behind"] = "ok"
    message: str = "The clock is not behind the last exam."


class ClockWatch:
    def __init__(self, last_exam_at: datetime | None) -> None:
        self._latest = last_exam_at
        self._told = False

    def status(self) -> ClockStatus:
        if self._latest is None or datetime.now(UTC) + _TOLERANCE >= self._latest:
            return ClockStatus()
        return ClockStatus(
            state="behind",
            message="The clock reads earlier than a past exam, which began at "
            f"{self._latest.astimezone():%Y-%m-%d %H:%M}.",
        )

    def before_exam(self) -> Iterator[Flag]:
        """Refuses once, and then only flags: a specimen cannot wait for an engineer."""
        status = self.status()
        if status.state == "ok":
            self._latest, self._told = datetime.now(UTC), False
        elif self._told:
            yield Flag(code="clock_behind", message=f"{status.message} Its times may be wrong.")
        else:
            self._told = True
            raise ClockError(
                f"{status.message} Have it set, or start again to go on with a flagged result."
            )
