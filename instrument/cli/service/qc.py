"""`motiscope qc`"""

import time
from datetime import datetime
from typing import Annotated

import typer

from analysis.errors import InputError
from instrument.cli.service.client import (
    USUAL_PORT,
    Client,
    EngineerName,
    Port,
    local_time,
    logged_in,
    print_table,
    say,
)

app = typer.Typer(help="Quality control with beads.")

LotId = Annotated[int, typer.Argument(metavar="LOT", help="Its number in `motiscope qc status`.")]
_POLL_S = 0.3


@app.command()
def status(port: Port = USUAL_PORT) -> None:
    """Show the lots in use, and whether quality control has passed."""
    call, rows = Client(port), []
    for one in call("GET", "/qc/lots"):
        lot, run = one["lot"], one["last_run"]
        last = f"{local_time(run['measured_at'])} {run['verdict']}" if run else "never"
        keys = ("id", "name", "target_m_per_ml", "sd_m_per_ml", "expires_on")
        rows.append([*(lot[key] for key in keys), last])
    print_table(["Lot", "Name", "Target M/mL", "SD", "Expires", "Last run"], rows)
    say(call("GET", "/status")["qc"]["message"])


@app.command()
def add_lot(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    target: Annotated[float, typer.Option(help="In M/mL.")],
    sd: Annotated[float, typer.Option(help="Of runs on this instrument, in M/mL.")],
    expires: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DAY")] = None,
    engineer: EngineerName = None,
    port: Port = USUAL_PORT,
) -> None:
    """Enter a lot of control beads."""
    new = {"name": name, "target_m_per_ml": target, "sd_m_per_ml": sd}
    with logged_in(port, engineer) as call:
        lot = call("POST", "/service/qc/lots", **new, expires_on=expires and f"{expires:%Y-%m-%d}")
    say(f"{lot['name']} is lot {lot['id']}. To count it: motiscope qc run {lot['id']}")


@app.command()
def retire_lot(
    lot: LotId,
    reason: Annotated[str, typer.Option(metavar="TEXT")],
    engineer: EngineerName = None,
    port: Port = USUAL_PORT,
) -> None:
    """Take a lot out of use. Its chart stays."""
    with logged_in(port, engineer) as call:
        call("POST", f"/service/qc/lots/{lot}/retire", reason=reason)
        say(f"Lot {lot} is retired.", call("GET", "/status")["qc"]["message"])


@app.command()
def run(
    lot: LotId,
    operator: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    port: Port = USUAL_PORT,
) -> None:
    """Count the beads on the stage. It exits with 1 if a rule rejects the run."""
    call = Client(port)
    exam_id = call("POST", "/qc/runs", lot_id=lot, operator=operator)["id"]
    try:
        while (exam := call("GET", f"/exams/{exam_id}"))["state"] == "running":
            time.sleep(_POLL_S)
    except KeyboardInterrupt:
        call("POST", f"/exams/{exam_id}/cancel")
        raise
    if exam["result"] is None:
        raise InputError(exam["message"])
    flags = {flag["code"]: flag["message"] for flag in exam["result"]["flags"]}
    say(f"{exam['result']['concentration_m_per_ml']['value']:.1f} M/mL", *flags.values())
    if "control_failed" in flags:
        raise InputError("this run failed quality control")
    say(call("GET", "/status")["qc"]["message"])


@app.command()
def chart(lot: LotId, port: Port = USUAL_PORT) -> None:
    """Show a lot's last 60 runs as a Levey-Jennings chart."""
    print_table(
        ["When", "M/mL", "SD", "-3 -2 -1  0 +1 +2 +3", "Verdict", "Rules"],
        (
            [
                local_time(one["measured_at"]),
                one["value_m_per_ml"],
                f"{one['z']:+.1f}",
                _plotted(one["z"]),
                one["verdict"],
                ", ".join(one["rules"]),
            ]
            for one in Client(port)("GET", f"/qc/lots/{lot}/chart")["runs"]
        ),
    )


def _plotted(z: float) -> str:
    line = list(" :  .  .  |  .  .  : ")
    line[min(max(round(10 + 3 * z), 0), 20)] = "●"
    return "".join(line)
