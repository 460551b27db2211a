"""What the camera sees, as a JPEG small enough to ask for many times a second."""

import math
import threading
import time
from typing import Annotated

import cv2
import numpy as np
from cv2.typing import MatLike
from fastapi import APIRouter, Depends, Request, Response

from analysis.frame import Frame
from analysis.measurements import Paths
from instrument.acquisition.live import LiveView
from instrument.api.display.media import JPEG, answers_with
from instrument.api.parameters import Engineer, TheInstrument
from instrument.errors import ConflictError
from instrument.rig import Rig

router = APIRouter(tags=["pictures"])

_MOST_WIDTH_PX = 720
_FRESH_FOR_S = 1 / 15
_TRAIL_ON_LIGHT_BGR, _TRAIL_ON_DARK_BGR = (190, 80, 0), (240, 220, 100)
_SUBPIXEL_BITS = 3


class _Darkroom:
    """However many are watching, it makes at most 15 pictures a second, one at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._made_s = -math.inf
        self._jpeg = b""

    def picture(self, live: LiveView) -> bytes:
        with self._lock:
            if live.frame is not None and time.monotonic() - self._made_s >= _FRESH_FOR_S:
                self._made_s = time.monotonic()
                self._jpeg = _jpeg(live.frame, live.paths)
            return self._jpeg


async def _darkroom(request: Request) -> _Darkroom:
    if not hasattr(request.app.state, "darkroom"):
        request.app.state.darkroom = _Darkroom()
    darkroom: _Darkroom = request.app.state.darkroom
    return darkroom


@router.get("/live.jpg", **answers_with(JPEG))
def live_picture(
    instrument: TheInstrument, darkroom: Annotated[_Darkroom, Depends(_darkroom)]
) -> Response:
    """The running exam's newest frame, with the last second's tracks. 204 while there is none."""
    exam = instrument.hardware.status.exam
    # Until it sets the light, the newest frame is of the slide before.
    begun = exam is not None and (
        exam.fields_accepted + exam.fields_rejected > 0
        or exam.phase not in ("preparing", "moving", "checking")
    )
    jpeg = darkroom.picture(instrument.rig.live) if begun else b""
    return Response(jpeg, media_type=JPEG) if jpeg else Response(status_code=204)


@router.get("/service/live.jpg", **answers_with(JPEG))
def take_picture(instrument: TheInstrument, _: Engineer) -> Response:
    """A new frame from an idle instrument."""
    if instrument.rig.replay is not None:
        raise ConflictError("A replay has no camera to look through.")

    def take(rig: Rig) -> Frame:
        rig.camera.discard_pending()
        return rig.camera.read()

    frame = instrument.hardware.run_job("taking a picture", take)
    return Response(_jpeg(frame, None), media_type=JPEG)


def _jpeg(frame: Frame, paths: Paths | None) -> bytes:
    """All in OpenCV and NumPy, which leave the interpreter to the capture."""
    picture: MatLike = frame.pixels
    scale = 1.0
    while picture.shape[1] > _MOST_WIDTH_PX:  # Halving has a fast path of its own.
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        scale /= 2
    if paths is not None and len(paths.track):
        bgr = _TRAIL_ON_LIGHT_BGR if cv2.mean(picture)[0] > 120 else _TRAIL_ON_DARK_BGR
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        xy_px = (np.column_stack([paths.x_px, paths.y_px]) + 0.5) * scale - 0.5
        points = (xy_px * (1 << _SUBPIXEL_BITS)).astype(np.int32)
        trails = np.split(points, np.flatnonzero(np.diff(paths.track)) + 1)
        cv2.polylines(picture, trails, False, bgr, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
