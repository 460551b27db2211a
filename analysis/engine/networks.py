"""The ONNX networks, loaded once for each process."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from analysis.arrays import Floats
from analysis.errors import InputError
from analysis.settings import AnalysisSettings

SHIPPED_FOLDER = Path(__file__).parent.parent / "models"
DETECTOR_FILE = "detector.onnx"
CLASSIFIER_FILE = "classifier.onnx"
FOCUS_FILE = "focus.onnx"


@dataclass(frozen=True)
class Network:
    session: onnxruntime.InferenceSession
    digest: bytes

    def __call__(self, batch: Floats) -> Floats:
        output: Floats = self.session.run(None, {"input": batch})[0]
        return output


@cache
def load_network(path: Path) -> Network:
    options = onnxruntime.SessionOptions()
    # The networks are too small to share out, and other cores are capturing or decoding.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        weights = path.read_bytes()
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        network = Network(session, hashlib.sha256(weights).digest())
        shape = [size if isinstance(size, int) else 4 for size in session.get_inputs()[0].shape]
        network(np.zeros(shape, np.float32))
    except Exception as error:  # onnxruntime's errors share no narrower base
        cause = getattr(error, "strerror", None) or "it is not a Motiscope network"
        raise InputError(f"cannot load {path}: {cause}") from error
    return network


def detector(settings: AnalysisSettings) -> Network:
    return load_network((settings.model_folder or SHIPPED_FOLDER) / DETECTOR_FILE)


def classifier(settings: AnalysisSettings) -> Network:
    return load_network((settings.model_folder or SHIPPED_FOLDER) / CLASSIFIER_FILE)


def focus_judge(settings: AnalysisSettings) -> Network:
    return load_network((settings.model_folder or SHIPPED_FOLDER) / FOCUS_FILE)


def model_version(settings: AnalysisSettings) -> str:
    """Changes whenever the weights or the source of detections do."""
    digests = (network(settings).digest for network in (detector, classifier, focus_judge))
    weights = hashlib.sha256(b"".join(digests))
    return f"{settings.detector}-{weights.hexdigest()[:12]}"
