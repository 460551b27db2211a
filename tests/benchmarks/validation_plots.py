"""The validation benchmark's picture: found against true, and the error of the drift."""

import matplotlib.pyplot as plt
import numpy as np

from tests.specimens import GRADES


def draw(specimens, flows, file):
    figure, (counts, grades, drift) = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
    seen = [case for case in specimens if case["true"].sum() and case["found"].sum()]
    for debris, marker in ((0, "o"), (1, "x")):
        cases = [case for case in seen if case["debris"] == debris]
        true, found = (
            [case[side].sum() / case["result"].volume_seen_nl for case in cases]
            for side in ("true", "found")
        )
        counts.loglog(true, found, marker, ms=4, label="with debris" if debris else "clean")
    counts.axline((1, 1), (100, 100), color="gray", lw=0.8)
    counts.set(title="Concentration, M/mL", xlabel="in view", ylabel="found")
    counts.legend()

    ample = [case for case in seen if case["true"].sum() >= 50]
    true, found = (
        np.array([100 * case[side] / case[side].sum() for case in ample])
        for side in ("true", "found")
    )
    for n, (grade, marker) in enumerate(zip(GRADES, "^vsx", strict=True)):
        grades.plot(true[:, n], found[:, n], marker, ms=3, label=grade.replace("_", "-"))
    grades.axline((0, 0), (100, 100), color="gray", lw=0.8)
    grades.set(title="Grades, %, of 50 sperm or more", xlabel="in view", ylabel="found")
    grades.legend()

    drift.plot([case["speed"] for case in flows], [case["error"] for case in flows], "o", ms=4)
    drift.axhline(0.5, color="gray", lw=0.8, ls="--")
    drift.set(title="Drift, µm/s", xlabel="true", ylabel="error", ylim=(0, None))
    figure.savefig(file, dpi=90)
