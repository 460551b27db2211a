"""The exam as a table. It knows nothing of devices: `run` does each phase's work.

Besides these transitions, a cancel, a fault or a shutdown leaves any phase at once.
"""

from enum import Enum, StrEnum, auto

from analysis.settings import Frozen


class Phase(StrEnum):
    PREPARING = auto()
    MOVING = auto()
    CHECKING = auto()
    WAITING = auto()
    EXPOSING = auto()
    FOCUSING = auto()
    FILMING = auto()
    CONCLUDING = auto()


class Event(Enum):
    DONE = auto()
    MOVE_ON = auto()
    FLOWING = auto()
    ENOUGH = auto()


TRANSITIONS: dict[Phase, dict[Event, Phase | None]] = {
    Phase.PREPARING: {Event.DONE: Phase.MOVING},
    # The last field's analysis finishes during the move, and is checked on arrival.
    Phase.MOVING: {Event.DONE: Phase.CHECKING},
    Phase.CHECKING: {
        Event.DONE: Phase.EXPOSING,
        Event.MOVE_ON: Phase.MOVING,
        Event.FLOWING: Phase.WAITING,
        Event.ENOUGH: Phase.CONCLUDING,
    },
    Phase.WAITING: {Event.DONE: Phase.CHECKING},
    Phase.EXPOSING: {Event.DONE: Phase.FOCUSING},
    Phase.FOCUSING: {Event.DONE: Phase.FILMING, Event.MOVE_ON: Phase.MOVING},
    # After what is probably the last field, a move would only delay the result.
    Phase.FILMING: {Event.MOVE_ON: Phase.MOVING, Event.DONE: Phase.CHECKING},
    Phase.CONCLUDING: {Event.DONE: None},
}


class Progress(Frozen):
    exam_id: int
    phase: Phase = Phase.PREPARING
    fields_accepted: int = 0
    fields_rejected: int = 0
    fields_expected: int
    """How many accepted fields the exam will probably end with."""
    sperm_assessed: int = 0
    frames_dropped: int = 0
