"""A result as it is printed for a person."""

import math
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from analysis.results import Distribution, Estimate, SpecimenResult
from analysis.video.names import printable

if TYPE_CHECKING:
    from analysis.api import Analysis

FIGURES = {
    "concentration_m_per_ml": ("Concentration", "M/mL"),
    "motility_percent.total": ("Total motility (a + b + c)", "%"),
    "motility_percent.progressive": ("Progressive (a + b)", "%"),
    "motility_percent.rapid": ("a  Rapid", "%"),
    "motility_percent.slow": ("b  Slow", "%"),
    "motility_percent.non_progressive": ("c  Non-progressive", "%"),
    "motility_percent.immotile": ("d  Immotile", "%"),
    "motile_concentration_m_per_ml": ("Motile concentration", "M/mL"),
    "progressive_concentration_m_per_ml": ("Progressive concentration", "M/mL"),
    "total_count_m": ("Total count", "M"),
    "total_motile_count_m": ("Total motile count", "M"),
    "total_progressive_count_m": ("Total progressive count", "M"),
}
"""Each figure's path in the result, with its name and unit."""
_KINEMATICS = {
    "vcl_um_per_s": "VCL, µm/s",
    "vsl_um_per_s": "VSL, µm/s",
    "vap_um_per_s": "VAP, µm/s",
    "lin": "LIN",
    "str": "STR",
    "wob": "WOB",
    "alh_um": "ALH, µm",
    "bcf_hz": "BCF, Hz",
}


def figure_at(result: SpecimenResult, path: str) -> Estimate | None:
    value: object = result
    for name in path.split("."):
        value = getattr(value, name, None)
    return value if isinstance(value, Estimate) else None


def table_of(first: str, *right_aligned: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in right_aligned:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def print_blocks(*blocks: RenderableType) -> None:
    """Nothing is read as markup, since file names pass through here."""
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    console = Console(markup=False, emoji=False, highlight=False)
    for index, block in enumerate(blocks):
        if index:
            console.print()
        console.print(block)


def print_analysis(analysis: "Analysis") -> None:
    print_blocks(*_blocks(analysis))


def _blocks(analysis: "Analysis") -> Iterator[RenderableType]:
    result = analysis.result
    made_by = result.provenance
    yield Text(_sample(result), style="bold")
    yield _figures(result)
    if motility := result.motility_percent:
        yield (
            f"WHO 5 grades: progressive {motility.progressive.value:.1f} %, non-progressive "
            f"{motility.non_progressive.value:.1f} %, immotile {motility.immotile.value:.1f} %."
        )
    if result.kinematics:
        yield _kinematics(result.kinematics)
    if fast := result.fast_share:
        yield (
            f"Fast share (VCL over {made_by.settings.fast_um_per_s:g} µm/s): "
            f"{fast.percent.value:.1f} % ({fast.percent.low:.1f} to {fast.percent.high:.1f}), "
            f"{'at or above' if fast.above_line else 'below'} the research line of "
            f"{made_by.settings.fast_line_percent:g} %."
        )
    yield _fields(analysis)
    notes = [
        f"Field {number} is rejected. {field.rejection.message}"
        for number, field in enumerate(result.fields, 1)
        if field.rejection
    ]
    notes += [flag.message for flag in result.flags]
    if notes:
        listed = Table.grid(padding=(0, 1))
        listed.add_column(style="yellow")
        listed.add_column(overflow="fold")
        for note in notes:
            listed.add_row("!", note)
        yield listed
    yield (
        f"{made_by.grading} WHO limits are lower fifth centiles, and no verdict.\n"
        f"Motiscope {made_by.software_version}, model {made_by.model_version}.\n"
        "For research use only."
    )


def _sample(result: SpecimenResult) -> str:
    preparation = result.provenance.preparation
    accepted = sum(field.accepted for field in result.fields)
    seen = f"{result.sperm_assessed} sperm assessed" if result.sperm_assessed else "None seen"
    diluted = f", diluted 1 in {preparation.dilution:g}" if preparation.dilution > 1 else ""
    fields = f"{len(result.fields)} field{'s' * (len(result.fields) > 1)}"
    return (
        f"{seen} in {_amount(result.volume_seen_nl)} nL: {accepted} of {fields}, "
        f"{preparation.depth_um:g} µm deep{diluted}"
    )


def _figures(result: SpecimenResult) -> Table:
    table = table_of("", "Result", "95 % limits", "WHO 6 lower limit")
    for path, (name, unit) in FIGURES.items():
        if (figure := figure_at(result, path)) is None:
            continue
        shown = "{:.1f}".format if unit == "%" else _amount
        value = f"{shown(figure.value)} {unit:4}"
        limits = f"{shown(figure.low)} to {shown(figure.high)}"
        if not result.sperm_assessed:
            value, limits = "none seen", f"under {shown(figure.high)} {unit}"
        reference = result.reference_limits.get(path)
        table.add_row(
            f"  {name}" if name[1] == " " else name,
            Text(value, style="bold" if reference else ""),
            limits,
            f"{reference:g}" if reference else "",
        )
    return table


def _kinematics(distributions: dict[str, Distribution]) -> Table:
    table = table_of("Motile sperm", "Mean", "10th centile", "Median", "90th centile")
    for key, name in _KINEMATICS.items():
        spread = distributions[key]
        digits = 1 if "," in name else 2
        figures = (spread.mean, spread.p10, spread.median, spread.p90)
        table.add_row(name, *(f"{figure:.{digits}f}" for figure in figures))
    return table


def _fields(analysis: "Analysis") -> Table:
    table = table_of("Field", "Frames", "Lost", "fps", "Sperm in view", "Drift, µm/s")
    table.add_column("File", overflow="fold")
    paths = [video.recording.path for video in analysis.videos for _ in video.fields]
    by_name = len({path.name for path in paths}) == len(set(paths))
    for number, (field, path) in enumerate(zip(analysis.result.fields, paths, strict=True), 1):
        table.add_row(
            str(number),
            f"{field.first_frame}–{field.first_frame + field.frames - 1}",
            str(field.frames_lost),
            f"{field.frame_rate_hz:.1f}",
            f"{field.sperm_in_view:.1f}" if field.accepted else "rejected",
            f"{math.hypot(*field.drift_um_per_s):.1f}" if field.drift_um_per_s else "unknown",
            printable(path.name or path if by_name else path),
        )
    return table


def _amount(value: float) -> str:
    """A small amount keeps two digits, so that it is never shown as none."""
    decimals = 1 if value >= 1 or value <= 0 else 1 - math.floor(math.log10(value))
    return f"{value:.{decimals}f}"
