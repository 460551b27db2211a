"""What the bench listener refuses before any route sees it.

Binding loopback keeps other machines out, but not a web page that is open on this one. Such a
page gives itself away by its Origin or, if its name was rebound to loopback, by its Host.
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from instrument.api.errors import error_response

MAX_BODY_BYTES = 1_000_000

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_BROWSER_RULES = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class BenchGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else _refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, with_browser_rules(send))


def with_browser_rules(send: Send) -> Send:
    async def send_with_rules(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _BROWSER_RULES.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_rules


def _refusal(headers: Headers) -> Response | None:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return error_response(403, "foreign_host", "Use the address 127.0.0.1 or localhost.")
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return error_response(403, "foreign_origin", "Only the instrument's own page may call it.")
    if "transfer-encoding" in headers:
        return error_response(411, "length_required", "Send the body with a Content-Length.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return error_response(413, "too_large", f"The body is over {MAX_BODY_BYTES} bytes.")
    return None
