"""`motiscope selftest`"""

from analysis.errors import InputError
from instrument.cli.serve import ConfigFile, DataDir, Simulate, StagePort


def selftest(
    config: ConfigFile = None,
    simulate: Simulate = False,
    stage_port: StagePort = None,
    data_dir: DataDir = None,
) -> None:
    """Check the stage, the camera, the models and the disk. The stage homes."""
    from instrument.config import data_folder, load_config
    from instrument.rig import DeviceChoice, open_rig
    from instrument.selftest import run_checks

    settings = load_config(config)
    failed = []
    with open_rig(settings, DeviceChoice(simulate, stage_port=stage_port)) as rig:
        folder = data_folder(settings, rig.source, data_dir)
        for check in run_checks(rig, settings.analysis, folder):
            print(f"{'ok' if check.passed else 'FAILED':8}{check.part:8}{check.detail}", flush=True)
            if not check.passed:
                failed.append(check.part)
    if failed:
        raise InputError(f"the self-test failed: {', '.join(failed)}")
