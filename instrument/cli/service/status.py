"""`motiscope status`"""

import json
import os
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from analysis.errors import InputError
from instrument.cli.service.client import USUAL_PORT, say

_AT_FAULT = 3
_PATIENCE_S = 10
_LONGEST_REPLY_BYTES = 100_000


def status(
    url: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", help="Such as https://bench-1:8443; else this machine's."),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Holds the token; else MOTISCOPE_TOKEN does."),
    ] = None,
    ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The instrument's certificate, or its issuer's."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON.")] = False,
) -> None:
    """Show an instrument's state. Exits with 3 on a fault, and 1 with no answer."""
    url = url or f"http://127.0.0.1:{os.environ.get('MOTISCOPE_PORT', USUAL_PORT)}"
    token = os.environ.get("MOTISCOPE_TOKEN", "")
    if token_file is not None:
        token = token_file.read_text("utf-8-sig", errors="replace")
    found = _fetch(url if "://" in url else f"https://{url}", token.strip(), ca_file)
    try:
        lines = [json.dumps(found)] if as_json else _lines(found)
        at_fault = found["state"] == "fault" or found["fault"] is not None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"what answers at {url} is not a Motiscope") from error
    say(*lines)
    if at_fault:
        raise typer.Exit(_AT_FAULT)


def _fetch(url: str, token: str, ca_file: Path | None) -> Any:
    import ssl
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    if not (token.isascii() and token.isprintable()):
        raise InputError("that is no token; its file must be plain text with the token alone")
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it must begin with https:// and a host")
        connection = HTTPConnection(parts.hostname, parts.port, _PATIENCE_S)
        headers = {}
        if parts.scheme == "https":  # The token never travels in the clear.
            tls = ssl.create_default_context(cafile=ca_file)
            connection = HTTPSConnection(
                parts.hostname, parts.port, timeout=_PATIENCE_S, context=tls
            )
            headers["Authorization"] = f"Bearer {token}"
    except (ValueError, HTTPException) as error:
        raise InputError(f"{url} is no address: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read a certificate from {ca_file}") from error
    try:
        prefix = parts.path.split("/api/v1")[0].rstrip("/")
        connection.request("GET", f"{prefix}/api/v1/status", None, headers)
        reply = connection.getresponse()
        body = reply.read(_LONGEST_REPLY_BYTES)
    except ssl.SSLCertVerificationError as error:
        raise InputError(f"{url} is not trusted ({error.verify_message}); see --ca-file") from error
    except (OSError, HTTPException, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"no instrument answers at {url}: {cause}") from error
    finally:
        connection.close()
    if reply.status == 401:
        raise InputError(f"{url} needs a valid token, in MOTISCOPE_TOKEN or --token-file")
    try:
        return json.loads(body)
    except ValueError:
        return None


def _lines(found: dict[str, Any]) -> list[str]:
    doing = found["activity"] or (found["exam"] and found["exam"]["phase"])
    rows = {
        "Instrument": found.get("name"),
        "State": found["state"] + (f" ({doing})" if doing else ""),
        "Fault": found["fault"] and found["fault"]["message"],
        "Devices": found["source"],
        "Calibration": found["calibration"]["message"],
        "Controls": found["qc"]["message"],
        "Outbox": found["lis"]["state"] != "off" and found["lis"]["message"],
        "Clock": found["clock"]["state"] != "ok" and found["clock"]["message"],
    }
    if "disk" in found:
        rows["Disk"] = f"{found['disk']['free_mb'] / 1000:.1f} GB free"
        rows["Versions"] = "Motiscope {software}, model {model}".format(**found["versions"])
    return [f"{name:13}{text}" for name, text in rows.items() if text]
