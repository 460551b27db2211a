"""One line of G-code to its words, refused with the firmware's error codes."""

import re
from dataclasses import dataclass

_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))?|.")
_G_CODES = {0, 1, 4, 10, 20, 21, 53, 54, 90, 91, 92}
_M_CODES = {3, 5}
_JOG_CODES = {"G20", "G21", "G53", "G90", "G91"}


class RefusedError(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


@dataclass(frozen=True, slots=True)
class Block:
    codes: frozenset[str]
    """Such as `G0` and `M3`."""
    values: dict[str, float]
    """By letter."""

    @property
    def has_axes(self) -> bool:
        return any(axis in self.values for axis in "XYZ")


def parse_block(line: str) -> Block:
    """From a line in upper case, without spaces or comments."""
    codes: set[str] = set()
    values: dict[str, float] = {}
    for letter, number in _WORD.findall(line):
        if not number:
            raise RefusedError(2 if letter else 1)
        value = float(number)
        if value in {"G": _G_CODES, "M": _M_CODES}.get(letter, ()):
            codes.add(f"{letter}{value:.0f}")
        elif letter not in "FLPSXYZ":
            raise RefusedError(20)
        elif letter in values:
            raise RefusedError(25)
        elif letter in "FPS" and value < 0:
            raise RefusedError(4)
        else:
            values[letter] = value
    if len(codes & {"G0", "G1", "G10", "G92"}) > 1:
        raise RefusedError(24)
    if "G4" in codes and "P" not in values:
        raise RefusedError(28)
    if "P" in values and not codes & {"G4", "G10"}:
        raise RefusedError(36)
    return Block(frozenset(codes), values)


def parse_jog(line: str) -> Block:
    block = parse_block(line)
    if not block.codes <= _JOG_CODES:
        raise RefusedError(16)
    if not block.values.get("F"):
        raise RefusedError(22)
    return block


@dataclass(slots=True)
class Modes:
    """What stays in force from line to line, until a reset."""

    rapid: bool = True
    relative: bool = False
    inches: bool = False
    lamp_enabled: bool = False
    lamp_power: float = 0.0
    feed_mm_per_min: float = 0.0

    @property
    def mm_per_unit(self) -> float:
        return 25.4 if self.inches else 1.0

    def after(self, block: Block) -> "Modes":
        def switch(on: str, off: str, present: bool) -> bool:
            return on in block.codes or (present and off not in block.codes)

        modes = Modes(
            switch("G0", "G1", self.rapid),
            switch("G91", "G90", self.relative),
            switch("G20", "G21", self.inches),
            switch("M3", "M5", self.lamp_enabled),
            block.values.get("S", self.lamp_power),
            self.feed_mm_per_min,
        )
        if "F" in block.values:
            modes.feed_mm_per_min = block.values["F"] * modes.mm_per_unit
        return modes
