"""The overview as Prometheus reads it. deploy/prometheus/ has the rules that use these names."""

import time
from collections.abc import Iterable, Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel

from instrument.daemon.desk import ExamDesk
from instrument.daemon.status import Fault
from instrument.remote.overview import Snapshots
from instrument.store.folder import MB


def registry_of(snapshots: Snapshots, desk: ExamDesk) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Instrument(snapshots, desk))
    return registry


class _Instrument(Collector):
    def __init__(self, snapshots: Snapshots, desk: ExamDesk) -> None:
        self._snapshots, self._desk = snapshots, desk

    def collect(self) -> Iterator[Metric]:
        now = self._snapshots.current().overview
        about = {"name": now.name, "source": now.source, **dict(now.versions)}
        yield InfoMetricFamily("motiscope", "The instrument and its versions.", about)
        for name, subject, model in (
            ("state", "the instrument", now),
            ("qc_state", "quality control", now.qc),
            ("calibration_state", "the calibration", now.calibration),
        ):
            states = _choices(type(model), "state")
            yield _one_of(name, f"The state of {subject}.", "state", states, model.state)
        faulty = now.fault.part if now.fault else None
        yield _one_of("fault", "The part at fault.", "part", _choices(Fault, "part"), faulty)
        for name, meaning, value in (
            ("disk_free_bytes", "On the data folder's disk.", now.disk.free_mb * MB),
            ("disk_size_bytes", "Of the data folder's disk.", now.disk.total_mb * MB),
            ("outbox_unsent", "Results that the laboratory system lacks.", now.lis.unsent),
            ("outbox_stuck", "Those held, or unsent for over ten minutes.", now.lis.stuck),
            ("clock_behind", "1 if it reads earlier than a past exam.", now.clock.state != "ok"),
            ("time_seconds", "The instrument's clock.", time.time()),
        ):
            yield GaugeMetricFamily(f"motiscope_{name}", meaning, float(value))
        endings = CounterMetricFamily("motiscope_exams", "Exams ended.", labels=["outcome"])
        for outcome, count in self._desk.endings.items():
            endings.add_metric([outcome], count)
        yield endings
        dropped = self._desk.frames_dropped
        yield CounterMetricFamily("motiscope_frames_dropped", "By a full queue.", dropped)


def _choices(model: type[BaseModel], field: str) -> tuple[str, ...]:
    return get_args(model.model_fields[field].annotation)


def _one_of(name: str, meaning: str, label: str, among: Iterable[str], now: str | None) -> Metric:
    family = GaugeMetricFamily(f"motiscope_{name}", meaning, labels=[label])
    for choice in among:
        family.add_metric([choice], float(choice == now))
    return family
