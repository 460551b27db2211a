"""From the light in the image plane to the camera's pixels."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from analysis.frame import Gray
from analysis.virtual.optics import Optics
from analysis.virtual.scatter import Floats

_NOISE_OFFSETS = 1 << 20


class Sensor:
    def __init__(self, optics: Optics) -> None:
        self._optics = optics
        rng = np.random.default_rng([optics.seed, 2])
        self._light = _uneven_light(rng, optics)
        places = rng.random((optics.dirt, 2)) * (optics.width_px - 1, optics.height_px - 1)
        self.dirt_px = places[:, 0] + 1j * places[:, 1]
        for place in self.dirt_px:
            _soil(rng, self._light, place, optics.um_per_px)

    def expose(self, image: Floats, dose: float, rng: Generator) -> Gray:
        """The image is 1 where the slide is clear, and a dose of 1 is the nominal exposure."""
        optics = self._optics
        start = rng.integers(_NOISE_OFFSETS)
        noise = _noise_pool(image.size.bit_length())[start : start + image.size]
        # Shot noise grows with the root of the light, over a floor of read noise.
        sigma = optics.noise * (0.15 + 0.85 * dose) ** 0.5
        pixels = cv2.addWeighted(
            cv2.multiply(image, self._light),
            optics.background_level * dose,
            noise.reshape(image.shape),
            sigma,
            0,
            dtype=cv2.CV_8U,
        )
        if optics.sharpening:
            smooth = cv2.GaussianBlur(pixels, (5, 5), 1.0)
            pixels = cv2.addWeighted(pixels, 1 + optics.sharpening, smooth, -optics.sharpening, 0)
        if optics.jpeg_quality is not None:
            _, packed = cv2.imencode(
                ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, optics.jpeg_quality]
            )
            return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.uint8)
        return np.asarray(pixels, np.uint8)

    def colour(self, pixels: Gray) -> NDArray[np.uint8]:
        """Blue, green and red. Red light spreads furthest, so halos are warm and darks are cool."""
        gray = pixels.astype(np.float32)
        near, far = (cv2.GaussianBlur(gray, (0, 0), um / self._optics.um_per_px) for um in (0.8, 2))
        fringe = np.clip(far - near, -12, 5)[..., None] * np.array([0.0, 0.0, 0.6], np.float32)
        fringe[..., 0] = np.clip(far - near, -12, 10) * 0.7
        tinted = gray[..., None] * np.array(self._optics.colour_cast, np.float32) + fringe
        return np.asarray(np.clip(tinted + 0.5, 0, 255), np.uint8)


@cache
def _noise_pool(size_bits: int) -> Floats:
    """Drawing fresh noise would take longer than the rest of a frame."""
    return np.random.default_rng(0).standard_normal((1 << size_bits) + _NOISE_OFFSETS, np.float32)


def _uneven_light(rng: Generator, optics: Optics) -> Floats:
    axis = np.linspace(-1, 1, 24)
    centre = rng.uniform(-0.6, 0.6, 2)
    loss = (axis - centre[0]) ** 2 + (axis[:, None] - centre[1]) ** 2
    mottle = cv2.GaussianBlur(rng.standard_normal(loss.shape), (0, 0), 1.0)
    light = 1 - optics.uneven_light * (loss / loss.max() + 0.12 * mottle)
    size = (optics.width_px, optics.height_px)
    return np.asarray(cv2.resize(light.astype(np.float32), size, interpolation=cv2.INTER_CUBIC))


def _soil(rng: Generator, light: Floats, place_px: complex, um_per_px: float) -> None:
    """Darken the light with a crisp, ragged mark, which may be as large as a head."""
    radius_px = 0.5 * 4.5 ** rng.random() / um_per_px
    reach = int(2.5 * radius_px) + 3
    left, top = max(int(place_px.real) - reach, 0), max(int(place_px.imag) - reach, 0)
    patch = light[top : int(place_px.imag) + reach, left : int(place_px.real) + reach]
    rows, columns = np.indices(patch.shape)
    offset = columns + left + 1j * (rows + top) - place_px
    outline = 1 + sum(
        rng.uniform(0, 0.5 / lobes) * np.cos(lobes * np.angle(offset) + rng.uniform(0, 7))
        for lobes in (2, 3, 5)
    )
    softness_px = max(0.7, 0.25 / um_per_px)
    cover = 0.5 + 0.5 * np.tanh((radius_px * outline - np.abs(offset)) / softness_px)
    patch *= 1 - rng.uniform(0.1, 0.5) * cover
