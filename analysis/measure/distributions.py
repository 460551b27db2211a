"""The spread of each kinematic figure over the motile sperm."""

from collections.abc import Sequence

import numpy as np

from analysis.measurements import TrackMeasurement
from analysis.results import Distribution

BINS = 20
BIN_WIDTHS = {
    "vcl_um_per_s": 10.0,
    "vsl_um_per_s": 5.0,
    "vap_um_per_s": 5.0,
    "lin": 0.05,
    "str": 0.05,
    "wob": 0.05,
    "alh_um": 0.5,
    "bcf_hz": 2.0,
}


def distributions(tracks: Sequence[TrackMeasurement]) -> dict[str, Distribution]:
    weights = np.array([track.presence for track in tracks])
    weights /= weights.sum()
    found = {}
    for name, width in BIN_WIDTHS.items():
        values = np.array([getattr(track.kinematics, name) for track in tracks])
        centiles = np.quantile(values, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
        bins = np.minimum(values / width, BINS - 1).astype(int)
        found[name] = Distribution(
            mean=round(float(values @ weights), 3),
            p10=centiles[0],
            median=centiles[1],
            p90=centiles[2],
            bin_width=width,
            histogram_percent=tuple((100 * np.bincount(bins, weights, BINS)).round(2)),
        )
    return found
