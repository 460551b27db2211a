"""Going from field to field on one slide, and finding the focus in each."""

from collections import deque

from instrument.acquisition.layout import Place, expected_focus, field_places
from instrument.acquisition.protocol import ExamProtocol
from instrument.devices.interfaces import Position
from instrument.rig import Rig


class Survey:
    def __init__(self, rig: Rig, protocol: ExamProtocol) -> None:
        self._rig = rig
        self._focused: list[Position] = []
        self.passed_over: list[Place] = []
        """Places that had nothing to focus on while the slide's height was still unknown."""
        self.here: Position | None = None
        """Where the stage stands, if that field has not been used yet."""
        if rig.replay is not None:
            self._places = deque([Place(0, 0)] * rig.replay.field_count)
        else:
            rig.camera.discard_pending()
            view_um = max(rig.camera.read().pixels.shape) * rig.um_per_px
            travel = rig.stage_config
            self._places = deque(
                field_places(protocol, view_um, travel.x_range_um, travel.y_range_um)
            )

    @property
    def has_places(self) -> bool:
        return bool(self._places)

    @property
    def knows_focus(self) -> bool:
        return bool(self._focused)

    def move_on(self) -> None:
        place = self._places.popleft()
        self.here = expected_focus(place, self._focused, self._rig.stage_config.z_range_um)
        self._rig.stage.move_to(self.here)

    def focus(self, expected: Position) -> bool:
        """Leave the stage in focus, or at the expected height if none is found."""
        z_um = self._search(expected)
        if z_um is None:
            self._rig.stage.move_to(expected)
            return False
        self.here = Position(expected.x_um, expected.y_um, z_um)
        self._focused.append(self.here)
        # Leaving out the places that looked empty would make a sparse slide read high.
        self._places.extendleft(reversed(self.passed_over))
        self.passed_over.clear()
        return True

    def _search(self, expected: Position) -> float | None:
        return expected.z_um
