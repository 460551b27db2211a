"""The height of the slide at any place, from the places where it has been measured."""

import math
from typing import NamedTuple

import numpy as np

from instrument.acquisition.layout import Place

# What is believed of a slide before it is measured, as standard deviations.
_OFFSET_UM = 100.0
_TILT_UM_PER_MM = 15.0
_BOW_UM, _BOW_ACROSS_MM = 2.0, 3.0
_ROUGHNESS_UM = 0.5
_DISAGREE = 3.0


class Height(NamedTuple):
    z_um: float
    error_um: float
    """A standard deviation."""


class Surface:
    """A tilted, slightly bowed plane, fitted as a Gaussian process."""

    def __init__(self) -> None:
        self._measured: list[tuple[Place, Height]] = []

    @property
    def is_known(self) -> bool:
        return bool(self._measured)

    def expected(self, place: Place) -> Height:
        """The nominal focus, before any place is measured."""
        places_mm = np.array([*(at for at, _ in self._measured), place]) / 1000
        apart_mm = np.linalg.norm(places_mm[:, None] - places_mm, axis=2)
        covariance = (
            _OFFSET_UM**2
            + _TILT_UM_PER_MM**2 * places_mm @ places_mm.T
            + _BOW_UM**2 * np.exp(-((apart_mm / _BOW_ACROSS_MM) ** 2))
            + _ROUGHNESS_UM**2 * np.eye(len(places_mm))
        )
        z_um, error_um = np.reshape([height for _, height in self._measured], (-1, 2)).T
        shared = covariance[-1, :-1]
        weights = np.linalg.solve(covariance[:-1, :-1] + np.diag(error_um**2), shared)
        return Height(float(weights @ z_um), math.sqrt(covariance[-1, -1] - weights @ shared))

    def add(self, place: Place, measured: Height) -> float:
        """The best height there. The fewer cells a field has, the more its neighbours count."""
        expected = self.expected(place)
        doubt_um = math.hypot(measured.error_um, expected.error_um)
        if abs(measured.z_um - expected.z_um) > _DISAGREE * doubt_um:
            self._measured.clear()  # The slide or the focus drive has slipped.
        self._measured.append((place, measured))
        return self.expected(place).z_um
