"""Trains a set of networks without each VISEM participant, and one on them all."""

from pathlib import Path

from analysis.training.clips import Clip
from analysis.training.recipe import trainer
from tests.benchmarks.public_clips import parser, public_clips


def main():
    arguments = parser(__doc__)
    arguments.add_argument("out", type=Path)
    arguments.add_argument("--effort", type=float, default=1.0)
    options = arguments.parse_args()
    clips = [clip for clip in public_clips(options.shared) if clip.participant]
    with trainer(options.effort) as training:
        foundation = training.foundation()
        for left_out in [*sorted({clip.participant for clip in clips}), "all"]:
            folder = options.out / left_out
            folder.mkdir(parents=True)
            kept = [Clip.load(clip.folder) for clip in clips if clip.participant != left_out]
            training.write_networks(foundation, kept, folder)


if __name__ == "__main__":
    main()
