"""Nothing reaches a route of the remote listener but a read with a token."""

import base64

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from instrument.api.errors import error_response
from instrument.api.guard import with_browser_rules
from instrument.remote.overview import Snapshots
from instrument.remote.tokens import TokenRegister

STATUS_PATH = "/api/v1/status"

# Basic makes a browser ask for the token, which it then sends as the password.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Motiscope"'}


class RemoteGuard:
    """It answers the status itself, which is asked for far too often to go through the router."""

    def __init__(self, app: ASGIApp, tokens: TokenRegister, snapshots: Snapshots) -> None:
        self._app, self._tokens, self._snapshots = app, tokens, snapshots

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._answer(scope)
        await (answer or self._app)(scope, receive, with_browser_rules(send))

    def _answer(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        granted = self._tokens.scope_of(_token(headers.get("authorization", "")))
        if granted is None:
            message = "Send a token that has not been revoked, as `Authorization: Bearer TOKEN`."
            return error_response(401, "token_needed", message, _CHALLENGE)
        if scope.get("method") not in ("GET", "HEAD"):
            message = "This listener is read-only."
            return error_response(405, "method_not_allowed", message, {"Allow": "GET"})
        if scope["path"] == STATUS_PATH:
            return status_response(self._snapshots, headers)
        scope["auth"] = granted
        return None


def status_response(snapshots: Snapshots, asked: Headers) -> Response:
    _, body, etag = snapshots.current()
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    if etag in asked.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")


def _token(authorization: str) -> str:
    scheme, _, sent = authorization.partition(" ")
    if scheme.lower() != "basic":
        return sent.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(sent).decode().partition(":")[2]
    except ValueError:
        return ""
