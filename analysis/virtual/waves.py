"""Scalar wave optics: what a phase object looks like through the lens.

The field is propagated coherently through the pupil. Light from each point of the condenser gives
that same picture, shifted in step with defocus, so partial coherence is a convolution of the
intensity with the condenser's shadow. Pictures are contrasts: 0 is the background and -1 black.
"""

from functools import cache, lru_cache

import numpy as np
from scipy import fft, special

from analysis.virtual.optics import Optics
from analysis.virtual.scatter import Floats, Points
from analysis.virtual.shapes import PITCH_UM

_WAVELENGTH_UM = 0.55
_BANDWIDTH = 0.12
"""Of the lamp, as a share of the wavelength. It washes out the outer fringes."""
_SPRITE_SIZES_PX = (32, 40, 48, 64, 80, 96, 128)


class Lens:
    def __init__(self, optics: Optics, pixel_um: float) -> None:
        self._optics = optics
        self._pixel_um = pixel_um
        self._filters = lru_cache(256)(self._make_filters)

    def picture(self, phase: Floats, defocus_um: float) -> tuple[Floats, float]:
        """The contrast of a phase map, with its origin at size / 2, and its pitch in µm."""
        optics = self._optics
        halo_um = 2.0 if optics.mode == "bright-field" else 1.3 * optics.halo_um
        spread_um = abs(defocus_um) * (optics.condenser_aperture + 0.15)
        width_um = len(phase) * PITCH_UM + 2 * (halo_um + spread_um)
        scattered = np.exp(phase * np.complex64(1j - self._loss)) - 1
        pitch_um = PITCH_UM
        if abs(defocus_um) > 16:
            # So far out nothing fine is left, and a coarser grid holds the wider blur.
            half = len(phase) // 2
            scattered = scattered.reshape(half, 2, half, 2).mean(axis=(1, 3))
            pitch_um *= 2
        size = next((s for s in _SPRITE_SIZES_PX if s * pitch_um >= width_um), _SPRITE_SIZES_PX[-1])
        padded = np.zeros((size, size), np.complex64)
        start = (size - len(scattered)) // 2
        padded[start : start + len(scattered), start : start + len(scattered)] = scattered
        pupil, smear = self._filters(size, pitch_um, defocus_um)
        field = fft.ifft2(fft.fft2(padded) * pupil) + 1
        contrast = field.real**2 + field.imag**2 - 1
        return fft.irfft2(fft.rfft2(contrast) * smear) * _round_window(size), pitch_um

    def thin_transfer(self, per_um: Floats, defocus_um: Floats) -> Floats:
        """Contrast for each radian of a weak phase grating of that frequency."""
        linear = 2 * ((1j - self._loss) * self._pupil(per_um, defocus_um)).real
        return np.asarray(linear * self._smear(per_um, defocus_um))

    @property
    def _loss(self) -> float:
        # Phase contrast sees by the scattered light, and its wide objective keeps most of it.
        return self._optics.scatter_loss * (1 if self._optics.mode == "bright-field" else 0.25)

    def _pupil(self, per_um: Floats, defocus_um: float | Floats) -> Points:
        """What the lens does to scattered light, relative to the direct light."""
        optics = self._optics
        lag = np.pi * _WAVELENGTH_UM * defocus_um * per_um**2
        cutoff_per_um = (optics.aperture + optics.condenser_aperture / 2) / _WAVELENGTH_UM
        passed = np.exp(-((per_um / cutoff_per_um) ** 4) - (_BANDWIDTH * lag) ** 2 / 2 - 1j * lag)
        if optics.mode == "bright-field":
            return np.asarray(passed)
        plate = optics.ring_transmission**0.5 * (-1j if optics.mode == "positive-phase" else 1j)
        through_plate = (1 + (2 * np.pi * optics.halo_um * per_um) ** 2 / 2) ** -0.8
        return np.asarray(passed * (through_plate + (1 - through_plate) / plate))

    def _smear(self, per_um: Floats, defocus_um: float | Floats) -> Floats:
        optics = self._optics
        shadow = 2 * np.pi * optics.condenser_aperture * np.abs(defocus_um) * per_um + 1e-6
        if optics.mode == "bright-field":
            condenser = 2 * special.j1(shadow) / shadow
        else:
            condenser = special.j0(shadow) * np.exp(-((0.15 * shadow) ** 2))
        variance_um2 = optics.blur_um**2 + self._pixel_um**2 / 12
        blur = np.exp(-2 * np.pi**2 * variance_um2 * per_um**2)
        return np.asarray(optics.contrast * condenser * blur)

    def _make_filters(self, size: int, pitch_um: float, defocus_um: float) -> tuple[Points, Floats]:
        radii, where = _frequency_rings(size)
        per_um = radii / pitch_um
        pupil = self._pupil(per_um, defocus_um).astype(np.complex64)
        smear = self._smear(per_um, defocus_um).astype(np.float32)
        return pupil[where], smear[where[:, : size // 2 + 1]]


@cache
def _frequency_rings(size: int) -> tuple[Floats, np.ndarray]:
    """The distinct radii of an FFT's grid, in cycles a pixel, and which one each cell has."""
    axis = fft.fftfreq(size)
    return np.unique(np.hypot(axis, axis[:, None]), return_inverse=True)


@cache
def _round_window(size: int) -> Floats:
    """Fades a sprite out inside its inscribed circle, so that it can be turned."""
    axis = np.arange(size) / (size / 2) - 1
    edge = np.clip((0.97 - np.hypot(axis, axis[:, None])) / 0.3, 0, 1)
    return np.asarray(edge**2 * (3 - 2 * edge), np.float32)
