"""Frames in, measurements out. Knows no device, HTTP or database."""

import os

# onnxruntime reports its use to its maker unless it finds this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
