"""The configuration file: one TOML table for each subject."""

import tomllib
from pathlib import Path

from pydantic import Field, ValidationError, field_validator

from analysis.errors import InputError
from analysis.settings import AnalysisSettings, Frozen, Preparation
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import PRESETS, Recipe
from instrument.acquisition.protocol import BUILT_IN_PROTOCOLS, ExamProtocol
from instrument.devices.config import CameraConfig, StageConfig
from instrument.errors import first_problem
from instrument.text import Label


class ServerConfig(Frozen):
    port: int = Field(8400, ge=0, le=65535)
    login_timeout_min: float = Field(15.0, ge=1, le=240)
    """An engineer who does nothing for this long is logged out."""


class StorageConfig(Frozen):
    data_dir: Path | None = None
    video_quota_mb: float = Field(20_000, ge=0)
    """0 keeps no video."""


class AcquisitionConfig(Frozen):
    queue_frames: int = Field(48, ge=1, le=1000)
    """How far the analysis may fall behind the camera before frames are dropped."""


_BEAD_PROTOCOL = ExamProtocol(min_fields=8, max_fields=30, target_sperm=800, field_s=1.5)


class QcConfig(Frozen):
    protocol: ExamProtocol = _BEAD_PROTOCOL
    """For control beads: `target_sperm` counts them. Its table needs only the keys it changes."""

    @field_validator("protocol", mode="before")
    @classmethod
    def _over_built_in(cls, given: object) -> object:
        return _BEAD_PROTOCOL.model_dump() | given if isinstance(given, dict) else given


class SimulationConfig(Frozen):
    """Read only with --simulate; --replay takes only its speed from here."""

    preset: str = "normal"
    recipe: Recipe = Recipe()
    """The keys given here replace the preset's."""
    optics: Optics = Optics()
    fps: float = Field(30.0, ge=5, le=500)
    speed: float = Field(1.0, ge=1, le=10_000)

    @field_validator("preset")
    @classmethod
    def _known_preset(cls, preset: str) -> str:
        if preset not in PRESETS:
            raise ValueError(f"must be one of {', '.join(PRESETS)}")
        return preset

    @property
    def slide(self) -> Recipe:
        changes = self.recipe.model_dump(exclude_unset=True)
        return Recipe.model_validate(PRESETS[self.preset].model_dump() | changes)


class Config(Frozen):
    stage: StageConfig | None = None
    camera: CameraConfig | None = None
    server: ServerConfig = ServerConfig()
    storage: StorageConfig = StorageConfig()
    acquisition: AcquisitionConfig = AcquisitionConfig()
    protocols: dict[Label, ExamProtocol] = BUILT_IN_PROTOCOLS
    qc: QcConfig = QcConfig()
    preparation: Preparation = Preparation()
    analysis: AnalysisSettings = AnalysisSettings()
    simulation: SimulationConfig = SimulationConfig()

    @field_validator("protocols", mode="before")
    @classmethod
    def _over_built_in(cls, given: object) -> object:
        """A built-in protocol's table needs only the keys that it changes."""
        if not isinstance(given, dict):
            return given
        merged: dict[str, object] = {**BUILT_IN_PROTOCOLS, **given}
        for name, built_in in BUILT_IN_PROTOCOLS.items():
            if isinstance(changes := given.get(name), dict):
                merged[name] = built_in.model_dump() | changes
        return merged


def load_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    try:
        config = Config.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} must be saved as UTF-8 text") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error.errors())}") from error
    if config.storage.data_dir is None:
        return config
    # The same file must mean the same folder, wherever the daemon is started from.
    data_dir = path.absolute().parent / config.storage.data_dir.expanduser()
    storage = config.storage.model_copy(update={"data_dir": data_dir})
    return config.model_copy(update={"storage": storage})
