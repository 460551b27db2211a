"""What is on a virtual slide."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from analysis.settings import Frozen

Percent = Annotated[float, Field(ge=0, le=100)]
MillionsPerMl = Annotated[float, Field(ge=0, le=1000)]


class DebrisMix(Frozen):
    """Millions of each kind in a millilitre, when a recipe's `debris` is 1."""

    speck: float = Field(400.0, ge=0, le=3000)
    """Faint, about 1 µm, and most of them jiggling."""
    granule: MillionsPerMl = 35.0
    """From 1 to 2.5 µm."""
    head_like: MillionsPerMl = 3.0
    """Oval and as refractile as a head, with no tail."""
    irregular: MillionsPerMl = 6.0
    round_cell: MillionsPerMl = 1.0
    clump: MillionsPerMl = 0.7
    fibre: MillionsPerMl = 0.7


@dataclass(frozen=True, slots=True)
class Truth:
    """The expected values of a recipe. Any one view scatters round them as Poisson counts do."""

    concentration_m_per_ml: float
    rapid: float
    slow: float
    non_progressive: float
    immotile: float

    @property
    def progressive(self) -> float:
        return self.rapid + self.slow

    @property
    def total(self) -> float:
        return self.progressive + self.non_progressive


class Recipe(Frozen):
    seed: int = Field(0, ge=0)
    concentration_m_per_ml: MillionsPerMl = 60.0
    rapid_percent: Percent = 30.0
    slow_percent: Percent = 20.0
    non_progressive_percent: Percent = 10.0
    """The rest are immotile."""
    debris: float = Field(1.0, ge=0, le=10)
    """Scales the whole mix: 0 is a clean slide, 1 a usual one and 4 a heavy one."""
    debris_mix: DebrisMix = DebrisMix()
    beads_m_per_ml: MillionsPerMl = 0.0
    bubbles: float = Field(0.0, ge=0, le=100)
    """In a square millimetre. The default view is a thirteenth of one."""
    drift_um_per_s: tuple[float, float] = (0.0, 0.0)
    depth_um: float = Field(20.0, ge=2, le=200)
    depth_spread: float = Field(1.0, ge=0, le=1)
    """The share of the depth that objects take up. They settle into less with time."""
    head_size: float = Field(1.0, ge=0.5, le=2)
    """At 1 the mean head is 4.6 by 3 µm."""
    head_refractility: float = Field(1.0, ge=0.2, le=3)
    tail_visibility: float = Field(1.0, ge=0, le=3)
    upright_share: float = Field(0.0, ge=0, le=1)
    """Of immotile sperm, those that have sunk head first: round, with the tail out of focus."""
    pinheads_per_sperm: float = Field(0.0, ge=0, le=1)
    """Tails with no head, which swim like sperm and are not counted."""
    focus_offset_um: float = 0.0
    """The Z of best focus at the centre of the slip."""
    tilt: tuple[float, float] = (0.0, 0.0)
    """How best focus rises along X and Y, in µm per mm."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.truth().total > 100 + 1e-6:
            raise ValueError("the rapid, slow and non-progressive shares add up to over 100 %")
        return self

    def truth(self) -> Truth:
        motile = (self.rapid_percent, self.slow_percent, self.non_progressive_percent)
        return Truth(self.concentration_m_per_ml, *motile, max(0.0, 100 - sum(motile)))

    def per_um2(self, m_per_ml: float) -> float:
        """Objects over each µm² of the slide, at that concentration."""
        return m_per_ml * 1e-6 * self.depth_um

    @property
    def focus_span_um(self) -> float:
        """Stage travel from the lowest object to the highest. Water makes a layer look thinner."""
        return self.depth_spread * (self.depth_um - 2) / 1.34


PRESETS: dict[str, Recipe] = {
    "normal": Recipe(),
    "low-count": Recipe(concentration_m_per_ml=5),
    "poor-motility": Recipe(
        concentration_m_per_ml=40, rapid_percent=3, slow_percent=9, non_progressive_percent=12
    ),
    "debris": Recipe(concentration_m_per_ml=25, debris=4),
    "drift": Recipe(drift_um_per_s=(7.0, -4.0)),
    "empty": Recipe(concentration_m_per_ml=0),
    "beads": Recipe(concentration_m_per_ml=0, beads_m_per_ml=35, debris=0.1),
}
