"""What must not change a real clip's result, and the drift in a participant's labelled tracks."""

import gzip
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from analysis.api import open_recording, summarize
from analysis.measure.drift import measure_drift
from analysis.measure.kinematics import forward_gain_um_per_s
from analysis.tables import read_table
from analysis.track.sightings import Sightings
from tests.benchmarks.public_clips import parser, public_clips
from tests.specimens import measured

SECONDS = 5
PAN_UM_PER_S = 8
VISEM_UM_PER_PX, VISEM_FPS = 0.495, 49


def each(frames, change):
    return [replace(frame, pixels=change(frame.pixels)) for frame in frames]


def panned(frames, um_per_px):
    """Rolled round the edge, so that the same sperm stay in view."""

    def shifted(frame):
        shift = np.array([[1, 0, PAN_UM_PER_S * frame.time_s / um_per_px], [0, 1, 0]])
        size = frame.pixels.shape[::-1]
        return cv2.warpAffine(frame.pixels, shift, size, None, cv2.INTER_CUBIC, cv2.BORDER_WRAP)

    return [replace(frame, pixels=shifted(frame)) for frame in frames]


def through_jpeg(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 0)


def figures(frames, um_per_px):
    result = summarize(measured(frames, um_per_px))
    motility = result.motility_percent
    return result.concentration_m_per_ml.value, motility.total.value, motility.progressive.value


def invariances(clip):
    frames = list(islice(open_recording(clip.path).frames(), round(SECONDS * clip.fps)))
    scale = clip.um_per_px
    base = figures(frames, scale)
    changes = {
        "panned": lambda: figures(panned(frames, scale), scale),
        "turned": lambda: figures(each(frames, lambda p: cv2.rotate(p, 0)), scale),
        "doubled": lambda: figures(
            each(frames, lambda p: cv2.resize(p, None, None, 2, 2)), scale / 2
        ),
        "half rate": lambda: figures(frames[::2], scale),
        "half light": lambda: figures(each(frames, lambda p: p // 2), scale),
        "as JPEG": lambda: figures(each(frames, through_jpeg), scale),
    }
    print(f"{clip.name}: {base[0]:.1f} M/mL, {base[1]:.0f} % motile, {base[2]:.0f} % progressive")
    for name, changed in changes.items():
        concentration, total, progressive = changed()
        print(
            f"  {name:11}{100 * (concentration / base[0] - 1):+6.1f} %"
            f"{total - base[1]:+6.1f} and{progressive - base[2]:+6.1f} points",
            flush=True,
        )


def participant_drift(file):
    table = read_table(gzip.decompress(file.read_bytes()), ["frame", "track", "kind", "x", "y"])
    xy_um = np.column_stack([table.decimals("x"), table.decimals("y")]) * VISEM_UM_PER_PX
    sperm = np.array(table.texts("kind")) == "sperm"
    time_s = table.whole_numbers("frame") / VISEM_FPS
    seen = Sightings(table.whole_numbers("track"), time_s, xy_um, sperm * 1.0)
    seen = seen.renamed(seen.track)
    drift = measure_drift(seen, 0, time_s.max())
    tracks = [track for track in seen[seen.score > 0].each_track() if len(track) > 2]

    def progressive(path_of):
        gains = np.array([forward_gain_um_per_s(track.time_s, path_of(track)) for track in tracks])
        return 100 * np.average(gains >= 5, weights=list(map(len, tracks)))

    print(f"{file.name}: {progressive(lambda track: track.xy_um):.0f} % progressive as labelled")
    if drift:
        print(
            f"  drift {drift.mean_um_per_s} µm/s; {progressive(drift.removed_from):.0f} % without"
        )
    else:
        print("  too few passive objects to show a drift")


if __name__ == "__main__":
    shared = parser(__doc__).parse_args().shared
    cv2.setNumThreads(1)
    participant_drift(shared / "data/tracks/47.csv.gz")
    for clip in public_clips(shared):
        invariances(clip)
