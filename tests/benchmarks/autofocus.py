"""How near the autofocus lands to the middle of the layer, on tilted slides up to 50 µm out.

python -m tests.benchmarks.autofocus [--slides 4] [--fields 5] [--seed 0]

It runs the shipped survey through the stage's driver. The truth is read here alone.
"""

import argparse
from collections import defaultdict
from itertools import product
from typing import get_args

import cv2
import numpy as np

from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Mode, Optics
from analysis.virtual.recipe import Recipe
from analysis.virtual.scenes import random_scene
from instrument.acquisition.exposure import Lighting, expose
from instrument.acquisition.layout import Place
from instrument.acquisition.survey import Survey
from instrument.config import Config
from instrument.rig import DeviceChoice, open_rig

WITHIN_UM = 3.0
SLIDES = {
    "normal": {},
    "crowded": {"concentration_m_per_ml": 150, "debris": 2},
    "sparse": {"concentration_m_per_ml": 2},
    "sparse, clean, all swim": {
        "concentration_m_per_ml": 5,
        "debris": 0.1,
        "rapid_percent": 70,
        "slow_percent": 30,
        "non_progressive_percent": 0,
    },
    "thin layer, drifting": {
        "concentration_m_per_ml": 30,
        "depth_spread": 0.2,
        "drift_um_per_s": (7, -4),
    },
}
BLANK = {"concentration_m_per_ml": 0, "debris": 0}


def errors_um(recipe, optics, fields):
    """For each field: how far out it would be filmed, or NaN where it says that it has no focus."""
    simulation = {"recipe": recipe, "optics": optics, "speed": 1000}
    config = Config.model_validate({"simulation": simulation})
    truth = VirtualMicroscope(recipe, optics)
    protocol, errors = config.protocols["standard"], []
    with open_rig(config, DeviceChoice(simulate=True)) as rig:
        rig.stage.open()
        rig.stage.home()
        rig.camera.open()
        survey = Survey(rig, protocol)
        expose(rig.stage, rig.camera, Lighting())
        while len(errors) < fields:
            survey.move_on()
            found = survey.focus(survey.here)
            if survey.knows_focus:
                at = rig.simulation.true_position
                errors.append(at.z_um - truth.best_focus_um(at.x_um, at.y_um) if found else np.nan)
                continue
            survey.passed_over.append(Place(survey.here.x_um, survey.here.y_um))
            if len(survey.passed_over) >= protocol.focus_attempts:
                return [np.nan] * fields
    return errors


def misplaced(recipe, rng, farthest_um=50):
    tilt = rng.uniform(0, 15) * np.exp(2j * np.pi * rng.random())
    return Recipe.model_validate(
        recipe
        | {
            "seed": int(rng.integers(1 << 30)),
            "focus_offset_um": rng.uniform(-farthest_um, farthest_um),
            "tilt": (tilt.real, tilt.imag),
        }
    )


def show(name, errors):
    errors = np.array(errors)
    found = errors[~np.isnan(errors)]
    mean_um, worst_um = (found.mean(), abs(found).max()) if len(found) else (np.nan, np.nan)
    print(
        f"{name:42}{len(errors):7}{np.mean(abs(errors) <= WITHIN_UM):9.1%}"
        f"{np.mean(abs(errors) > WITHIN_UM):9.1%}{np.isnan(errors).mean():9.1%}"
        f"{mean_um:+8.1f}{worst_um:8.1f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=4, help="of each kind, in each mode")
    parser.add_argument("--fields", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(options.seed)

    def dirty(mode):
        return Optics(mode=mode, dirt=30, seed=int(rng.integers(1 << 30)))

    print(f"{'':42} fields  in 3 µm  further  says no  mean µm  worst")
    pooled = defaultdict(list)
    for mode, (name, recipe) in product(get_args(Mode), SLIDES.items()):
        errors = [
            error
            for _ in range(options.slides)
            for error in errors_um(misplaced(recipe, rng), dirty(mode), options.fields)
        ]
        show(f"{mode}, {name}", errors)
        pooled[mode] += errors
    for _ in range(6 * options.slides):
        scope = random_scene(int(rng.integers(1 << 30)), 640, 480, 0.5).microscope
        recipe = misplaced(scope.recipe.model_dump(), rng)
        pooled["random slides under random optics"] += errors_um(
            recipe, scope.optics, options.fields
        )
    print()
    for name, errors in pooled.items():
        show(name, errors)
    show("all (target: 95 % in 3 µm)", [error for errors in pooled.values() for error in errors])

    print("\nThese must say no:")
    far = {"focus_offset_um": 200}
    for name, recipe in (("nothing but dirt on the optics", BLANK), ("200 µm out", far)):
        show(name, [errors_um(Recipe(**recipe), dirty(mode), 1)[0] for mode in get_args(Mode)])


if __name__ == "__main__":
    main()
