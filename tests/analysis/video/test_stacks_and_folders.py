import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from analysis.errors import InputError
from analysis.video.folders import recordings_in, specimens_in
from analysis.video.recording import open_recording


def scene():
    """A bright square that crosses a ramp."""
    frames = np.tile(np.linspace(20, 200, 64).astype(np.uint8), (20, 48, 1))
    for number, frame in enumerate(frames):
        frame[20:28, 2 * number : 2 * number + 8] = 240
    return frames


SCENE = scene()
WIDE = SCENE.astype(np.uint16)
COLOUR = np.repeat(SCENE[..., None], 3, axis=-1)


def stack(folder, frames=SCENE, name="stack.tif", **options):
    tifffile.imwrite(folder / name, frames, **options)
    return folder / name


def images(folder, name="f{}.png", numbers=range(20), frames=SCENE):
    folder.mkdir(exist_ok=True, parents=True)
    for number, frame in zip(numbers, frames, strict=False):
        Image.fromarray(frame).save(folder / name.format(number))
    return folder


def pixels_of(path):
    return np.stack([frame.pixels for frame in open_recording(path, 30).frames()])


STACKS = {
    "8 bits": (SCENE, {}),
    "12 in 16": (WIDE * 16, {}),
    "16 bits": (WIDE * 257, {}),
    "big-endian ImageJ": (WIDE * 257, {"imagej": True, "byteorder": ">"}),
    "ImageJ with one page listed": (SCENE, {"imagej": True, "truncate": True}),
    "LZW": (WIDE * 16, {"compression": "lzw"}),
    "BigTIFF": (SCENE, {"bigtiff": True}),
    "colour": (COLOUR, {"photometric": "rgb"}),
    "colour in planes": (np.moveaxis(COLOUR, -1, 1), {"photometric": "rgb", "planarconfig": 2}),
    "colour OME": (COLOUR, {"photometric": "rgb", "ome": True}),
    "white is zero": (255 - SCENE, {"photometric": "miniswhite"}),
    "palette": (255 - SCENE, {"colormap": np.tile(np.arange(65535, -1, -257, np.uint16), (3, 1))}),
    "floats": (SCENE.astype(np.float32), {}),
}


@pytest.mark.parametrize("form", STACKS)
def test_every_stack_gives_the_same_frames(form, tmp_path):
    frames, options = STACKS[form]
    recording = open_recording(stack(tmp_path, frames, **options), 30)
    pixels = np.stack([frame.pixels for frame in recording.frames()])
    assert np.abs(pixels.astype(int) - SCENE).max() <= 1
    assert recording.flags == ()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(gain=st.integers(1, 150), pedestal=st.sampled_from([0, 100, 2000, 25000]), hot=st.booleans())
def test_dim_data_keeps_its_contrast_and_is_not_clipped(tmp_path_factory, gain, pedestal, hot):
    frames = WIDE * gain + pedestal
    if hot:
        frames[:, 0, 0] = 65535
    frames[10] = 0
    pixels = pixels_of(stack(tmp_path_factory.mktemp("dim"), frames))
    assert int(pixels[0, 24, 4]) - int(pixels[0, 40, 0]) >= 45
    assert pixels[0, 1:].max() < 250
    assert pixels[10].max() == 0
    assert np.array_equal(pixels[0, 40], pixels[19, 40])


@pytest.mark.parametrize("ceiling", [1023, 4095, 4000, 65520, 65535])
def test_saturation_reads_255_and_nothing_else_does(ceiling, tmp_path):
    frames = np.minimum(SCENE * (ceiling / 150), ceiling).astype(np.uint16)
    assert np.array_equal(pixels_of(stack(tmp_path, frames)) == 255, SCENE >= 150)


OME = {"axes": "TYX", "PhysicalSizeX": 400, "PhysicalSizeXUnit": "nm", "TimeIncrement": 0.02}
IMAGEJ = {"imagej": True, "resolution": (2.5, 2.5)}


@pytest.mark.parametrize(
    "options",
    [
        {**IMAGEJ, "metadata": {"axes": "TYX", "unit": "um", "finterval": 0.02}},
        {**IMAGEJ, "metadata": {"unit": "\\u00B5m", "finterval": 20, "tunit": "ms", "fps": 7}},
        {"ome": True, "metadata": OME},
    ],
)
def test_scale_and_rate_are_read_where_stated(options, tmp_path):
    recording = open_recording(stack(tmp_path, **options))
    assert (recording.um_per_px, recording.fps) == pytest.approx((0.4, 50))


@pytest.mark.parametrize(
    ("options", "um_per_px"),
    [
        ({"resolution": (25000, 25000), "resolutionunit": "centimeter"}, 0.4),
        ({"resolution": (63500, 63500), "resolutionunit": "inch"}, 0.4),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"imagej": True, "metadata": {"unit": "pixel", "fps": 30}}, None),
        ({"ome": True}, None),
        ({}, None),
    ],
)
def test_nothing_is_guessed(options, um_per_px, tmp_path):
    path = stack(tmp_path, **options)
    assert open_recording(path, 30).um_per_px == pytest.approx(um_per_px)
    with pytest.raises(InputError, match="--fps"):
        open_recording(path)


def test_ome_planes_give_each_frame_its_time(tmp_path):
    times_s = [n / 40 for n in range(22) if n not in (7, 8)]
    planes = {"DeltaT": [5000 + 1000 * time_s for time_s in times_s], "DeltaTUnit": ["ms"] * 20}
    recording = open_recording(stack(tmp_path, ome=True, metadata={**OME, "Plane": planes}))
    assert [frame.time_s for frame in recording.frames()] == pytest.approx(times_s)


def test_channels_are_never_read_as_time(tmp_path):
    path = stack(tmp_path, SCENE.reshape(10, 2, 48, 64), imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(InputError, match="several channels"):
        open_recording(path, 30)


@pytest.mark.parametrize(
    "options", [{}, {"imagej": True}, {"compression": "lzw", "metadata": None}]
)
def test_a_cut_off_stack_says_how_much_was_read(options, tmp_path, capfd):
    path = stack(tmp_path, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    recording = open_recording(path, 30)
    pixels = np.stack([frame.pixels for frame in recording.frames()])
    assert 8 < len(pixels) < 20
    assert np.array_equal(pixels, SCENE[: len(pixels)])
    assert f": {len(pixels)} " in recording.flags[0].message
    assert capfd.readouterr().err == ""


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(4, 400), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_header_gives_frames_or_one_line(tmp_path_factory, changes):
    path = stack(tmp_path_factory.mktemp("damaged"), WIDE, **IMAGEJ, metadata={"unit": "um"})
    data = bytearray(path.read_bytes())
    for place, value in changes:
        data[place] = value
    path.write_bytes(data)
    try:
        assert pixels_of(path).dtype == np.uint8
    except InputError as error:
        assert str(error).isprintable()


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("{}.png", SCENE),
        ("slide 2 %d_{:04}.PNG", COLOUR),
        ("é{}.png", WIDE * 257),
        ("img_{:03}_ch0.tif", WIDE * 16),
        ("{0}7_{0}.bmp", SCENE),
        ("f{}.jpg", COLOUR),
    ],
)
def test_every_folder_gives_the_same_frames(name, frames, tmp_path):
    images(tmp_path, name, frames=frames)
    (tmp_path / "notes.txt").write_text("liquefied")
    (tmp_path / f"._{name.format(1)}").write_bytes(b"left by a Mac")
    Image.new("L", (9, 9)).save(tmp_path / "overview 10x.png")
    error = np.abs(pixels_of(tmp_path).astype(int) - SCENE)
    assert error.mean() < 1.5 if name.endswith("jpg") else error.max() <= 1


def test_missing_and_damaged_images_are_dropped_frames(tmp_path, capfd):
    images(tmp_path, numbers=[7, 8, 9, 10, 13, 14])
    (tmp_path / "f9.png").write_bytes((tmp_path / "f9.png").read_bytes()[:60])
    recording = open_recording(tmp_path, 20)
    frames = list(recording.frames())
    assert [frame.time_s * 20 for frame in frames] == pytest.approx([0, 1, 3, 6, 7])
    assert [frame.number for frame in frames] == [0, 1, 2, 3, 4]
    assert "5 of 6 frames" in recording.flags[0].message
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("names", [("a{}.png", "b{}.png"), ("s1_{}.png", "s2_{}.png")])
def test_two_series_in_a_folder_are_not_mixed(names, tmp_path):
    for name in names:
        images(tmp_path, name)
    with pytest.raises(InputError, match="more than one series"):
        open_recording(tmp_path, 30)


def test_what_is_no_recording_is_refused(tmp_path):
    images(tmp_path / "sizes")
    Image.new("L", (9, 9)).save(tmp_path / "sizes/f5.png")
    Image.new("L", (90, 90)).save(tmp_path / "still.jpg")
    refusals = {
        tmp_path / "sizes": "changes size at frame 5",
        tmp_path / "still.jpg": "single picture",
        stack(tmp_path, SCENE[0]): "single picture",
        stack(tmp_path, np.zeros((2, 2, 8200), np.uint8), "wide.tif"): "8192",
        images(tmp_path / "long", numbers=[0, 1, 200_000]): "an hour",
        images(tmp_path / "empty", numbers=[]): "no numbered images",
    }
    for path, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            pixels_of(path)


def test_folders_are_told_apart(tmp_path):
    of_images = images(tmp_path / "s1", "f{}.tif")
    of_folders = [images(tmp_path / "s2" / name) for name in ("field2", "field10")]
    (tmp_path / "s3").mkdir()
    of_stacks = [stack(tmp_path / "s3", name=name) for name in ("1.tif", "2.tif")]
    stack(tmp_path / "s3", SCENE[0], "snapshot.tif")
    lone = stack(tmp_path, name="s10.TIFF")
    (tmp_path / "table.csv").touch()
    assert specimens_in(tmp_path) == [of_images, tmp_path / "s2", tmp_path / "s3", lone]
    assert recordings_in(of_images) == [of_images]
    assert recordings_in(tmp_path / "s2") == of_folders
    assert recordings_in(tmp_path / "s3") == of_stacks
    with pytest.raises(InputError, match="so does its folder s3"):
        recordings_in(tmp_path)
