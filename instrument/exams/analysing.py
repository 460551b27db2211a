"""One field's frames through the analysis, from the camera or from kept video alike."""

from collections.abc import Iterable

from analysis.engine.analyzer import Analyzer
from analysis.frame import Frame
from analysis.measurements import AnalysedField
from analysis.settings import AnalysisSettings
from instrument.acquisition.live import LiveView

_LIVE_PATHS_EVERY_S = 0.2
_LIVE_PATHS_SPAN_S = 1.0


def analyse_field(
    frames: Iterable[Frame],
    um_per_px: float,
    settings: AnalysisSettings,
    live: LiveView | None = None,
) -> AnalysedField:
    analyzer = Analyzer(um_per_px, settings=settings, split_on_move=False)
    shown_s = 0.0
    try:
        for frame in frames:
            analyzer.add(frame)
            if live is not None and frame.time_s - shown_s >= _LIVE_PATHS_EVERY_S:
                live.paths, shown_s = analyzer.recent_paths(_LIVE_PATHS_SPAN_S), frame.time_s
    finally:
        if live is not None:
            live.paths = None
    [field] = analyzer.finish()
    return field
