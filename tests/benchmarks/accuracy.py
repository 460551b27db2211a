"""The scorer's figures and the time a frame for every public clip, beside trackpy's."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.public_clips import parser, peer_command, public_clips, timed


def report(shared, clip, tracker, command, tracks, note=""):
    took_s, _ = timed(command)
    score = json.loads(timed(peer_command(shared, "score.py", clip.folder, tracks))[1])
    progressive = [score.get(f"progressive_{side}", "") for side in ("truth", "tracks")]
    print(
        f"{clip.name:12} {tracker:10} {score['f1']:5.3f} {score.get('hota', ''):<5} "
        f"{100 * score['count_error']:+6.1f} % {progressive[0]:>7} {progressive[1]:>6} "
        f"{1000 * took_s / clip.frames:8.1f}  {note}",
        flush=True,
    )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--held-out", type=Path, help="networks from tests.benchmarks.held_out")
    options = arguments.parse_args()
    print(
        "clip         tracker    F1    HOTA     count  progressive %, labels and found;  ms a frame"
    )
    with TemporaryDirectory() as scratch:
        tracks = Path(scratch, "tracks.csv")
        for clip in public_clips(options.shared):
            ours = clip.analyze_command("--tracks", tracks)
            note = (
                "TRAINED ON THIS CLIP: not an accuracy" if clip.participant else "never trained on"
            )
            report(options.shared, clip, "shipped", ours, tracks, note)
            if options.held_out and clip.participant:
                ours += ["--models", options.held_out / clip.participant]
                report(options.shared, clip, "held out", ours, tracks, "trained without it")
            peer = peer_command(options.shared, "trackpy_peer.py", clip.folder, tracks)
            report(options.shared, clip, "trackpy", peer, tracks)


if __name__ == "__main__":
    main()
