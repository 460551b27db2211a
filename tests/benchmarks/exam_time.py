"""What the operator waits for, with the virtual stage and a 1280 × 960 camera in real time.

python -m tests.benchmarks.exam_time [--exams 3]

The virtual camera draws its pictures in this process, on the same cores. A real one would not.
"""

import argparse
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import median

from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import Recipe
from instrument.acquisition.protocol import ExamProtocol
from tests.instrument.bench import open_bench

REAL_TIME = {
    "simulation": {"speed": 1, "fps": 30, "optics": Optics().model_dump()},
    "protocols": {"standard": ExamProtocol(max_fields=5).model_dump()},
}


def time_exam(bench, seed):
    """From the load position, with a slide that is tilted and 30 µm out of focus."""
    bench.devices.load_slide(Recipe(seed=seed, focus_offset_um=30 * (-1) ** seed, tilt=(6, -4)))
    hardware, camera = bench.instrument.hardware, bench.instrument.rig.camera
    hardware.run_job("loading", lambda rig: rig.stage.move_to_load())
    changes, frames_s, read = [], [], camera.read

    def timed_read():
        frame = read()
        frames_s.append(time.monotonic())
        return frame

    def watch(status):
        changes.append((time.monotonic(), status.exam and status.exam.phase))

    camera.read = timed_read
    hardware.board.watchers.append(watch)
    started_s = time.monotonic()
    exam = bench.examine()
    hardware.board.watchers.remove(watch)
    camera.read = read
    assert exam["state"] == "complete", exam["message"]
    phases_s = Counter()
    for (from_s, phase), (to_s, _) in pairwise(changes):
        phases_s[phase] += to_s - from_s
    ended_s, fields = changes[-1][0], exam["result"]["fields"]
    print(
        f"{ended_s - started_s:.2f} s for {len(fields)} fields:",
        ", ".join(f"{phase} {spent_s:.2f}" for phase, spent_s in phases_s.items()),
        f"({sum(field['frames_lost'] for field in fields)} frames lost)",
        flush=True,
    )
    return ended_s - started_s, ended_s - frames_s[-1]


def camera_share_of_a_core(recipe, mode):
    """Over one field of 90 frames, at a new place and height."""
    microscope = VirtualMicroscope(recipe, Optics(mode=mode))
    microscope.render(0)
    started_s = time.process_time()
    for frame in range(90):
        microscope.render(frame / 30, 520, 0, 1)
    return (time.process_time() - started_s) / 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=int, default=3)
    exams = parser.parse_args().exams
    with tempfile.TemporaryDirectory() as folder, open_bench(Path(folder), **REAL_TIME) as bench:
        whole_s, tail_s = zip(*(time_exam(bench, seed) for seed in range(exams)), strict=True)
    for name, times_s, target_s in (
        ("Start to result", whole_s, 22),
        ("Last frame to stored result", tail_s, 0.3),
    ):
        print(
            f"{name}: median {median(times_s):.2f} s, worst {max(times_s):.2f} s "
            f"(target: under {target_s} s)"
        )
    for name, recipe, mode in (
        ("bright field", Recipe(), "bright-field"),
        ("phase contrast", Recipe(), "positive-phase"),
        ("bright field, drifting", Recipe(drift_um_per_s=(7, -4)), "bright-field"),
    ):
        share = camera_share_of_a_core(recipe, mode)
        print(f"Virtual camera at 30 fps, {name}: {share:.0%} of a core (target: 50 %)")


if __name__ == "__main__":
    main()
