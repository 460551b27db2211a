"""The engineer's own moves of the stage. They run on the hardware thread."""

from dataclasses import astuple

from pydantic import Field

from analysis.errors import InputError
from analysis.settings import Frozen
from instrument.devices.config import Range, StageConfig
from instrument.devices.interfaces import Position
from instrument.rig import Rig


class Move(Frozen):
    """An axis that is left out stays where it is."""

    x_um: float | None = Field(None, ge=-1e6, le=1e6)
    y_um: float | None = Field(None, ge=-1e6, le=1e6)
    z_um: float | None = Field(None, ge=-1e6, le=1e6)
    relative: bool = False

    def target_from(self, at: Position, travel: StageConfig) -> Position:
        asked = zip((self.x_um, self.y_um, self.z_um), astuple(at), strict=True)
        target = Position(
            *(now if um is None else um + (now if self.relative else 0) for um, now in asked)
        )
        if why := beyond_travel(target, travel):
            raise InputError(why)
        return target


class StageReading(Frozen):
    """X and Y from the cover slip's centre; Z from the nominal focus, rising away from it."""

    x_um: float
    y_um: float
    z_um: float
    travel_um: tuple[Range, Range, Range]


def read_stage(rig: Rig) -> StageReading:
    at = rig.stage.position()
    travel_um = _travel_um(rig.stage_config)
    return StageReading(x_um=at.x_um, y_um=at.y_um, z_um=at.z_um, travel_um=travel_um)


def beyond_travel(target: Position, travel: StageConfig) -> str | None:
    """The driver refuses such a place too, but as a fault of the instrument."""
    for axis, um, (low_um, high_um) in zip("XYZ", astuple(target), _travel_um(travel), strict=True):
        if not low_um <= um <= high_um:
            return f"{axis} = {um:g} µm is outside the travel, {low_um:g} to {high_um:g} µm."
    return None


def _travel_um(travel: StageConfig) -> tuple[Range, Range, Range]:
    return travel.x_range_um, travel.y_range_um, travel.z_range_um
