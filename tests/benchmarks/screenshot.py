"""Makes docs/images/screen.png again: a field of the virtual specimen, and its result."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from analysis.virtual.optics import Optics
from instrument.acquisition.protocol import ExamProtocol
from tests.instrument.bench import open_bench
from tests.instrument.screen.kiosk import SMALL_PANEL, chromium, fill, press, served, shows

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "screen.png"
GAP_PX = 16
AS_SHIPPED = {
    "simulation": {"fps": 30, "optics": Optics().model_dump()},
    "protocols": {"standard": ExamProtocol().model_dump()},
}


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        open_bench(Path(folder), **AS_SHIPPED) as bench,
        served(bench.instrument) as address,
        chromium() as browser,
    ):
        page = browser.new_page(viewport=SMALL_PANEL, device_scale_factor=1.25)
        page.goto(address)
        fill(page, specimen_id="DEMO-001")
        press(page, "Start")
        shows(page, "Preliminary")
        result = page.screenshot()
        press(page, "Fields", "Pause")
        page.get_by_label("Frame").fill("45")
        shows(page, "1.5 s", within=".player")
        shots = [Image.open(io.BytesIO(png)) for png in (page.screenshot(), result)]
    width, height = shots[0].size
    both = Image.new("RGB", (2 * width + GAP_PX, height), "white")
    for place, shot in enumerate(shots):
        both.paste(shot, (place * (width + GAP_PX), 0))
    PICTURE.parent.mkdir(exist_ok=True)
    few_colours = both.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    few_colours.save(PICTURE, optimize=True)
    print(f"{PICTURE.name}: {PICTURE.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
