"""Virtual specimens filmed and analysed, with the truth of exactly what was in view."""

from collections import Counter

import numpy as np

from analysis.api import AnalysisSettings, Analyzer, Frame
from analysis.engine.tracks import MARGIN_UM
from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import Recipe

UM_PER_PX = 0.5
GRADES = ("rapid", "slow", "non_progressive", "immotile")


def microscope(mode="bright-field", size_px=(640, 480), dirt=8, **recipe):
    width_px, height_px = size_px
    optics = Optics(
        mode=mode,
        um_per_px=UM_PER_PX,
        width_px=width_px,
        height_px=height_px,
        dirt=dirt,
        seed=recipe.get("seed", 0),
    )
    return VirtualMicroscope(Recipe(**recipe), optics)


def film(scope, field=0, seconds=3.0, fps=30, z_um=0.0):
    return [
        Frame(scope.render(n / fps, x_um=700 * field, z_um=z_um), n / fps, n)
        for n in range(round(seconds * fps))
    ]


def analysed(frames, um_per_px=UM_PER_PX, split=True, **settings):
    analyzer = Analyzer(um_per_px, AnalysisSettings(**settings), split)
    for frame in frames:
        analyzer.add(frame)
    return analyzer.finish()


def measured(frames, um_per_px=UM_PER_PX, **settings):
    return [field.measurement for field in analysed(frames, um_per_px, **settings)]


def truth_in_view(scope, field=0, seconds=3.0):
    """The mean number of sperm of each grade inside the counted area."""
    optics, moments_s = scope.optics, np.arange(0.05, seconds, 0.1)
    size_um = np.array([optics.width_px, optics.height_px]) * optics.um_per_px
    seen = Counter()
    for time_s in moments_s:
        objects = scope.objects_in_view(time_s, x_um=700 * field)
        xy_um = (np.column_stack([objects.x_px, objects.y_px]) + 0.5) * optics.um_per_px
        counted = (np.minimum(xy_um, size_um - xy_um) >= MARGIN_UM).all(axis=1)
        seen.update(objects.grade[counted].tolist())
    return np.array([seen[grade] for grade in GRADES]) / len(moments_s)


def found_in_view(result):
    """The same, as a result has it, summed over its fields."""
    motility = result.motility_percent
    if motility is None:
        return np.zeros(len(GRADES))
    total = result.predictors.count * result.volume_seen_nl
    return np.array([getattr(motility, grade).value for grade in GRADES]) * total / 100
