"""Runs the command line in this process, which spares each test the start of an interpreter."""

import sys
from typing import NamedTuple

import pytest

from instrument.cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    def refused(self, cause, code=1):
        one_line = self.err.count("\n") == 1 and self.err.startswith("motiscope: ")
        return self.code == code and one_line and cause in self.err and not self.out


@pytest.fixture
def motiscope(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["motiscope", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        out, err = capfd.readouterr()
        logged = [line for line in err.splitlines(True) if not line.startswith("Analysing: ")]
        return Outcome(exit_.value.code or 0, out, "".join(logged))

    return run
