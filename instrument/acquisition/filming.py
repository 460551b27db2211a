"""Reading a stretch of frames, timed by the camera's own timestamps."""

from collections.abc import Iterator
from contextlib import suppress

from analysis.frame import Frame
from instrument.devices.interfaces import Camera, EndOfRecording


def film(camera: Camera, duration_s: float) -> Iterator[Frame]:
    """Frames numbered and timed from 0: 90 of them for 3 s at 30 fps, fewer if a replay ends."""
    camera.discard_pending()
    with suppress(EndOfRecording):
        first = camera.read()
        yield Frame(first.pixels, 0.0, 0)
        number, time_s, period_s = 0, 0.0, 0.0
        while time_s + 1.5 * period_s < duration_s:
            frame = camera.read()
            number, time_s = number + 1, frame.time_s - first.time_s
            period_s = time_s / number
            yield Frame(frame.pixels, time_s, number)
