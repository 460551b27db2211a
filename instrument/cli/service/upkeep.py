"""`motiscope service`"""

import json
from typing import Annotated, Any

import typer

from analysis.errors import InputError
from analysis.video.names import printable
from instrument.cli.service.client import (
    USUAL_PORT,
    EngineerName,
    Port,
    local_time,
    logged_in,
    print_table,
    say,
)

app = typer.Typer(help="Settings, the audit trail, the stage and the lamp.")

Micrometres = Annotated[float | None, typer.Option(metavar="UM")]


@app.command()
def settings(
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="KEY=VALUE", help="Such as lab.paper=Letter.")
    ] = None,
    engineer: EngineerName = None,
    port: Port = USUAL_PORT,
) -> None:
    """Show the settings, after any changes."""
    asked: dict[str, Any] = {}
    for change in changes or ():
        key, equals, value = change.partition("=")
        table, _, inner = key.partition(".")
        if not equals or (inner and not isinstance(asked.setdefault(table, {}), dict)):
            raise InputError(f"{change}: write a change as KEY=VALUE, such as lab.paper=Letter")
        if inner:
            asked[table][inner] = value
        else:
            asked[key] = None if (key, value) == ("preparation", "") else value
    with logged_in(port, engineer) as call:
        now = call("PATCH", "/service/settings", json.dumps(asked).encode())
        now["preparation"] = call("GET", "/preparation")
        calibration = call("GET", "/status")["calibration"]
    for key, value in now.items():
        within = value.items() if isinstance(value, dict) else [("", value)]
        say(*(f"{key}{inner and '.'}{inner}={one}" for inner, one in within if one is not None))
    if calibration["state"] == "mismatch":
        typer.echo(printable(calibration["message"]), err=True)


@app.command()
def audit(
    limit: Annotated[int, typer.Option(min=1, help="How many of the newest entries.")] = 50,
    engineer: EngineerName = None,
    port: Port = USUAL_PORT,
) -> None:
    """Show the audit trail, oldest first."""
    entries: list[dict[str, Any]] = []
    with logged_in(port, engineer) as call:
        before = ""
        while len(entries) < limit:
            page = call("GET", f"/service/audit?limit={min(limit - len(entries), 1000)}{before}")
            entries += page["entries"]
            if page["next_before"] is None:
                break
            before = f"&before={page['next_before']}"
    print_table(
        ["When", "Who", "What", "Details"],
        (
            [
                local_time(one["at"]),
                one["who"],
                one["action"],
                json.dumps(one["details"], ensure_ascii=False)[1:-1],
            ]
            for one in reversed(entries)
        ),
    )


@app.command()
def move(
    x: Micrometres = None,
    y: Micrometres = None,
    z: Micrometres = None,
    relative: Annotated[bool, typer.Option("--by", help="By these amounts, not to them.")] = False,
    engineer: EngineerName = None,
    port: Port = USUAL_PORT,
) -> None:
    """Move the stage, in µm from the centre of the slip and its focus, and show where it is."""
    with logged_in(port, engineer) as call:
        if (x, y, z) == (None, None, None):
            at = call("GET", "/service/stage")
        else:
            at = call("POST", "/service/stage/move", x_um=x, y_um=y, z_um=z, relative=relative)
    say("X {x_um:g} µm, Y {y_um:g} µm, Z {z_um:g} µm".format(**at))


@app.command()
def lamp(
    level: Annotated[float, typer.Argument(metavar="LEVEL", help="From 0, off, to 1.")],
    engineer: EngineerName = None,
    port: Port = USUAL_PORT,
) -> None:
    """Set the lamp."""
    with logged_in(port, engineer) as call:
        call("PUT", "/service/lamp", level=level)


@app.command()
def selftest(engineer: EngineerName = None, port: Port = USUAL_PORT) -> None:
    """Have the running instrument check its stage, camera, models and disk."""
    with logged_in(port, engineer) as call:
        checks = call("POST", "/service/selftest")
    say(*(f"{'ok' if c['passed'] else 'FAILED':8}{c['part']:8}{c['detail']}" for c in checks))
    if failed := [check["part"] for check in checks if not check["passed"]]:
        raise InputError(f"the self-test failed: {', '.join(failed)}")
