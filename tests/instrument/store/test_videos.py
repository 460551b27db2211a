import numpy as np
import pytest

from analysis.frame import Frame
from instrument.store.videos import VideoStore
from tests.instrument.bench import fill_disk, free_disk

FRAMES = [
    Frame(np.random.default_rng(n).integers(90, 110, (100, 100), np.uint8), n / 29.97, n)
    for n in (0, 1, 3)
]


def test_frames_come_back_with_their_times(tmp_path):
    videos = VideoStore(tmp_path, quota_mb=1)
    assert len(list(videos.keeping(1, 0, iter(FRAMES)))) == 3
    for kept, frame in zip(videos.frames(1, 0), FRAMES, strict=True):
        assert (kept.number, kept.time_s) == (frame.number, frame.time_s)
        assert np.abs(kept.pixels.astype(int) - frame.pixels).mean() < 2


def test_the_quota_drops_the_oldest(tmp_path):
    videos = VideoStore(tmp_path, quota_mb=0.04)
    for exam_id in (9, 10, 11):
        list(videos.keeping(exam_id, 0, iter(FRAMES)))
    videos.trim()
    assert [videos.has(exam_id, 1) for exam_id in (9, 10, 11)] == [False, True, True]


def test_video_that_cannot_be_written_costs_the_analysis_no_frame(tmp_path):
    videos = VideoStore(tmp_path, quota_mb=1)
    fill_disk()
    try:
        passed_on = [frame.number for frame in videos.keeping(1, 0, iter(FRAMES))]
    finally:
        free_disk()
    assert passed_on == [0, 1, 3]
    assert not videos.has(1, 1)


@pytest.mark.parametrize("quota_mb", [0, 0.001])
def test_the_result_outlives_its_video(make_bench, quota_mb):
    bench = make_bench(storage={"video_quota_mb": quota_mb})
    exam = bench.examine()
    assert (exam["state"], exam["video_kept"]) == ("complete", False)
    refusal = bench.client.post("/exams/1/reanalyse")
    assert (refusal.status_code, bench.get("/exams/1")) == (409, exam)
    assert "video" in refusal.json()["error"]["message"]
