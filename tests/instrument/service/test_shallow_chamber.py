"""The engineer's whole journey, on a chamber that is 40 % shallower than configured."""

import numpy as np
import pytest

from analysis.virtual.recipe import Recipe
from tests.instrument.bench import flag_codes

TRUE_DEPTH_UM = 0.6 * 20
REFERENCE_CV = 0.05


@pytest.mark.timeout(600)
def test_calibration_makes_a_shallow_chamber_read_true(make_bench):
    bench = make_bench(
        simulation={"fps": 10, "optics": {"width_px": 512, "height_px": 384, "um_per_px": 0.8}},
        protocols={"standard": {"max_fields": 10, "target_sperm": 400, "field_s": 1.1}},
        storage={"video_quota_mb": 0},
    ).log_in()
    chance = np.random.default_rng(0)

    def examine(seed, truth):
        slide = Recipe(seed=seed, concentration_m_per_ml=truth, depth_um=TRUE_DEPTH_UM, debris=0.3)
        bench.devices.load_slide(slide)
        return bench.examine(specimen_id=f"S-{seed}")

    def mean_ratio(exams, truths):
        return np.mean([e["result"]["concentration_m_per_ml"]["value"] for e in exams] / truths)

    truths = np.linspace(20, 130, 20)
    earlier = [examine(seed, truth) for seed, truth in enumerate(truths)]
    assert mean_ratio(earlier, truths) < 0.75
    references = truths * chance.normal(1, REFERENCE_CV, 20)
    rows = (f"S-{n};{value:.1f}".replace(".", ",") for n, value in enumerate(references))
    table = "\r\n".join(["Haemocytometer counts", "", "SPECIMEN;Reference (M/mL)", *rows])
    path = "/service/references/import?method=Haemocytometer"
    assert bench.client.post(path, content=table).status_code == 200

    report = bench.send("POST", "/service/calibrations/preview")
    fitted_error = report["candidates"][report["best"]]["fit"]["cross_validated_error"]
    assert fitted_error["mean_absolute"] < report["in_force"]["error"]["mean_absolute"] / 2
    version = bench.send("POST", "/service/calibrations", 201)["version"]
    assert bench.send("POST", f"/service/calibrations/{version}/activate")["state"] == "calibrated"

    truths = np.linspace(35, 110, 10)
    later = [examine(seed, truth) for seed, truth in enumerate(truths, 100)]
    print(f"new specimens read {mean_ratio(later, truths):.3f} of the truth")
    assert mean_ratio(later, truths) == pytest.approx(1, abs=0.05)
    assert not any("uncalibrated" in flag_codes(exam) for exam in later)
    assert [bench.get(f"/exams/{exam['id']}") for exam in earlier] == earlier
