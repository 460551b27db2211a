"""`motiscope analyze`: the videos of one specimen to its result."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError
from instrument.cli import analysis_options as options
from instrument.cli.progress import progress

if TYPE_CHECKING:
    from analysis.api import Analysis


def analyze(
    videos: Annotated[
        list[Path],
        typer.Argument(
            metavar="VIDEO...", help="Video files, TIFF stacks or folders of numbered images."
        ),
    ],
    um_per_px: options.UmPerPx = None,
    fps: options.Fps = None,
    depth_um: options.DepthUm = None,
    chamber: options.Chamber = None,
    dilution: options.Dilution = None,
    volume_ml: Annotated[
        float | None, typer.Option(metavar="ML", help="The whole ejaculate, for total counts.")
    ] = None,
    detector: options.Detector = None,
    models: options.Models = None,
    fast_um_per_s: options.FastUmPerS = None,
    fast_line_percent: options.FastLinePercent = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the result; - prints it.")
    ] = None,
    tracks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every track's positions as CSV.")
    ] = None,
    kinematics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each sperm's speeds as CSV.")
    ] = None,
    overlay: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the video with its tracks, as .mp4 or .avi."),
    ] = None,
) -> None:
    """Measure one specimen from videos of its fields."""
    preparation = options.preparation_from(
        chamber=chamber, depth_um=depth_um, dilution=dilution, volume_ml=volume_ml
    )
    settings = options.settings_from(
        detector=detector,
        model_folder=models,
        fast_um_per_s=fast_um_per_s,
        fast_line_percent=fast_line_percent,
    )
    from analysis import api, export
    from analysis.video.overlay import CODEC_OF_SUFFIX
    from instrument.cli.outputs import check_outputs, is_stdout, replacing
    from instrument.cli.readable import print_analysis

    outputs = {"--json": json, "--tracks": tracks, "--kinematics": kinematics, "--overlay": overlay}
    check_outputs(outputs, videos)
    if overlay and overlay.suffix.lower() not in CODEC_OF_SUFFIX:
        raise InputError(f"--overlay {overlay}: end the name in {', '.join(CODEC_OF_SUFFIX)}")
    started = time.monotonic()
    with progress("Analysing", "frames") as advance:
        analysis = api.analyze(
            videos,
            um_per_px,
            fps=fps,
            preparation=preparation,
            settings=settings,
            on_progress=advance,
        )
    took_s = time.monotonic() - started
    if json:
        with replacing(json) as file:
            file.write(analysis.result.model_dump_json(indent=2) + "\n")
    if tracks:
        with replacing(tracks) as file:
            export.write_tracks(file, analysis.fields, settings)
    if kinematics:
        with replacing(kinematics) as file:
            export.write_kinematics(file, [f.measurement for f in analysis.fields], settings)
    if overlay:
        _write_overlay(overlay, analysis)
    if analysis.refusal:
        raise InputError(analysis.refusal)
    frames = sum(field.frames for field in analysis.result.fields)
    typer.echo(f"Analysed {frames} frames in {took_s:.1f} s.", err=True)
    if not any(map(is_stdout, outputs.values())):
        print_analysis(analysis)


def _write_overlay(path: Path, analysis: "Analysis") -> None:
    from analysis.video.overlay import write_overlay
    from instrument.cli.outputs import replacing

    videos = [(video.recording, video.fields) for video in analysis.videos]
    frames = sum(recording.frame_count for recording, _ in videos)
    settings = analysis.result.provenance.settings
    # FFmpeg would read a URL or a pattern into the user's name, so it writes under a plain one.
    with tempfile.TemporaryDirectory() as folder, progress("Drawing", "frames") as advance:
        draft = Path(folder, f"overlay{path.suffix.lower()}")
        write_overlay(draft, videos, settings, lambda done: advance(done, frames))
        with draft.open("rb") as source, replacing(path, encoding=None) as file:
            shutil.copyfileobj(source, file)
