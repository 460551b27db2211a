"""The lens, lamp and camera that a virtual slide is seen through."""

from typing import Literal

from pydantic import Field

from analysis.settings import Frozen, UmPerPx

Mode = Literal["bright-field", "positive-phase", "negative-phase"]
NOMINAL_EXPOSURE_S = 0.004


class Optics(Frozen):
    mode: Mode = "bright-field"
    um_per_px: UmPerPx = 0.25
    width_px: int = Field(1280, ge=16, le=4096)
    height_px: int = Field(960, ge=16, le=4096)
    seed: int = Field(0, ge=0)
    """Places the dirt and the uneven light, which stay the same from slide to slide."""

    aperture: float = Field(0.45, ge=0.15, le=0.9)
    """The objective's NA."""
    condenser_aperture: float = Field(0.18, ge=0.02, le=0.5)
    """The NA of the light: a disc in bright field, a ring in phase contrast."""
    ring_transmission: float = Field(0.075, ge=0.03, le=0.6)
    """Of the phase plate. With less, thick objects reverse their contrast sooner."""
    halo_um: float = Field(2.3, ge=1, le=8)
    """How far a phase halo reaches."""
    scatter_loss: float = Field(0.3, ge=0, le=1.2)
    """Amplitude lost to wide angles for each radian of phase. It darkens heads in bright field."""
    blur_um: float = Field(0.3, ge=0, le=2)
    """Aberrations, as the sigma of a Gaussian."""
    glow: float = Field(0.15, ge=0, le=0.7)
    """The share of light that the lens spreads a few µm wide, mostly the colours out of focus."""
    contrast: float = Field(1.0, ge=0, le=2)
    """Stray light lowers it, and a camera's gain with a raised black level lifts it."""
    highlight_knee: float = Field(0.25, ge=0, le=1)
    """How hard the camera rolls off what is brighter than the background."""

    brightness: float | None = Field(None, ge=0, le=1000)
    """The background's gray level at 4 ms and full lamp. Unset, it suits the mode."""
    uneven_light: float = Field(0.12, ge=0, le=0.7)
    """The share of light lost in the darkest corner."""
    dirt: int = Field(8, ge=0, le=200)
    """Marks on the optics: always sharp, and deaf to the stage."""
    colour_cast: tuple[float, float, float] = (1.0, 0.99, 1.02)
    """Blue, green and red gains of a colour picture."""

    noise: float = Field(2.0, ge=0, le=50)
    """The sigma of a well-exposed background, in gray levels."""
    motion_blur: float = Field(1.0, ge=0, le=10)
    """Multiplies the smear that the exposure gives."""
    sharpening: float = Field(0.0, ge=-1, le=2)
    """The camera's unsharp mask. Below 0 it smooths, which makes the noise grainy."""
    interlaced: bool = False
    jpeg_quality: int | None = Field(None, ge=5, le=100)

    @property
    def background_level(self) -> float:
        if self.brightness is not None:
            return self.brightness
        return 150.0 if self.mode == "bright-field" else 90.0
