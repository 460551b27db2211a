"""What users wait for with files: overlay, TIFF stacks, a batch, the PDF, tables and a fit.

python -m tests.benchmarks.files [--seconds 10] [--specimens 8]

Commands are timed as whole processes, on a virtual specimen of 640 × 480 pixels at 30 fps.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np
import tifffile

from analysis.api import analyze, open_recording
from analysis.calibration.fit import fit_line
from analysis.tables import read_table
from instrument.report.details import Details, TrackPicture, frame_to_show
from instrument.report.page import report_pdf
from tests.analysis.virtual_clips import FPS, UM_PER_PX, filmed, write_stack, write_video

MOTISCOPE = Path(sys.executable).with_name("motiscope")
SCALE = f"--um-per-px {UM_PER_PX}"


def cpu_s():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(name, work, frames=None):
    start_s, start_cpu_s = time.perf_counter(), cpu_s()
    work()
    took_s = time.perf_counter() - start_s
    each = f"{1000 * took_s / frames:8.2f} ms a frame" if frames else ""
    print(f"{name:<52}{took_s:7.2f} s{cpu_s() - start_cpu_s:7.2f} s of CPU{each}", flush=True)
    return took_s


def command(name, arguments, cores=2):
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    pinned = ["taskset", "-c", ",".join(map(str, allowed)), MOTISCOPE, *arguments.split()]
    return timed(name, lambda: subprocess.run(pinned, check=True, capture_output=True))


def one_core_against_two(name, arguments):
    one_s = command(f"{name}, one core", arguments, cores=1)
    print(f"  two cores are {one_s / command(f'{name}, two cores', arguments):.2f} times as fast")


def reading(frames):
    large = np.stack([cv2.resize(frame, (1280, 960)) for frame in frames[:90]])
    tifffile.imwrite("deflate.tif", frames.astype(np.uint16) * 16, compression="zlib")
    write_stack("8-bit.tif", frames)
    write_stack("16-bit-1280x960.tif", large.astype(np.uint16) * 257)
    write_video("mjpg-1280x960.avi", large, "MJPG")
    Path("png").mkdir()
    for number, frame in enumerate(frames[:90]):
        cv2.imwrite(f"png/{number}.png", frame)
    names = ["clip.mp4", "mjpg-1280x960.avi", "8-bit.tif", "deflate.tif", "16-bit-1280x960.tif"]
    for name in [*names, "png"]:
        recording = open_recording(name, FPS)
        timed(
            f"reading {name}", lambda r=recording: sum(1 for _ in r.frames()), recording.frame_count
        )


def commands(frames, specimens):
    command("--help", "--help")
    one_core_against_two(f"analyze, {len(frames)} frames", f"analyze clip.mp4 {SCALE}")
    command("the same with --overlay", f"analyze clip.mp4 {SCALE} --overlay overlay.mp4")
    command("the same with --report", f"analyze clip.mp4 {SCALE} --report report.pdf")
    command("the same as a TIFF stack", "analyze 8-bit.tif")
    Path("day").mkdir()
    for number in range(specimens):
        write_video(f"day/{number}.mp4", np.roll(frames, 16 * number, axis=2), "mp4v")
    one_core_against_two(f"analyze, {specimens} fields", f"analyze day {SCALE}")
    one_core_against_two(f"batch, {specimens} specimens", f"batch day {SCALE} --table day.csv")


def pdf(frames):
    analysis = analyze("8-bit.tif")
    field = analysis.fields[0]
    shown = frame_to_show(field)
    details = Details("S-1", picture=TrackPicture(field, 1, shown, frames[shown]))
    for name in ("the first PDF, fonts loaded", "a later PDF"):
        timed(name, lambda: report_pdf(analysis.result, details))


def tables():
    rng = np.random.default_rng(0)
    x = rng.uniform(2, 150, 200_000)
    rows = np.column_stack([x, 1.6 * x * rng.lognormal(0, 0.1, len(x))])
    np.savetxt("long.csv", rows, "%.2f", ",", header="x,y", comments="")
    np.savetxt("pairs.csv", rows[:2000], "%.2f", ",", header="x,y", comments="")
    Path("commas.csv").write_text(Path("long.csv").read_text().translate({44: ";", 46: ","}))

    def read(name):
        table = read_table(Path(name), ["x", "y"])
        return table.decimals("x"), table.decimals("y")

    timed("a table of 200,000 rows", lambda: read("long.csv"))
    timed("the same with decimal commas", lambda: read("commas.csv"))
    timed("a fit of 2,000 pairs, cross-validated", lambda: fit_line(*rows[:2000].T))
    command("calibrate fit, 2,000 pairs", "calibrate fit pairs.csv")
    command("the same with --plot", "calibrate fit pairs.csv --plot plots.svg")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--specimens", type=int, default=8)
    options = parser.parse_args()
    frames = filmed(frames=FPS * options.seconds, width_px=640, height_px=480)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_video("clip.mp4", frames, "mp4v")
        reading(frames)
        commands(frames, options.specimens)
        pdf(frames)
        tables()


if __name__ == "__main__":
    main()
