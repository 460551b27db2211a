"""The public clips, their scorer and the peer, none of which is in the repository."""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

MOTISCOPE = Path(sys.executable).with_name("motiscope")
# The scorer needs an OpenCV build that collides with ours, so it has its own environment.
PEER_PYTHON = Path(".venv-peer/bin/python")


@dataclass(frozen=True)
class PublicClip:
    folder: Path

    def __getattr__(self, key):
        return json.loads((self.folder / "clip.json").read_text())[key]

    @property
    def name(self):
        return self.folder.name

    @property
    def path(self):
        return self.folder / self.video

    @property
    def participant(self):
        """None for the clips that nothing may be trained on."""
        source, number, *_ = self.name.split("-")
        return number if source == "visem" else None

    def analyze_command(self, *options):
        return [MOTISCOPE, "analyze", self.path, "--um-per-px", self.um_per_px, *options]


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and tools/")
    return parser


def public_clips(shared):
    return [PublicClip(folder) for folder in sorted((shared / "data/clips").iterdir())]


def peer_command(shared, tool, *arguments):
    return [PEER_PYTHON, shared / "tools" / tool, *arguments]


def timed(command, cores=1):
    """The whole process's wall time in seconds, and what it printed."""
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        check=True,
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return time.perf_counter() - started, done.stdout
