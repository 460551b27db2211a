"""Nothing reaches a route of the remote listener but a read with a token."""

import base64

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from instrument.api.errors import error_response
from instrument.api.guard import with_browser_rules
from instrument.remote.tokens import TokenRegister

# Basic makes a browser ask for the token, which it then sends as the password.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Motiscope"'}


class RemoteGuard:
    def __init__(self, app: ASGIApp, tokens: TokenRegister) -> None:
        self._app, self._tokens = app, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, with_browser_rules(send))

    def _refusal(self, scope: Scope) -> Response | None:
        granted = self._tokens.scope_of(_token(Headers(scope=scope).get("authorization", "")))
        if granted is None:
            message = "Send a token that has not been revoked, as `Authorization: Bearer TOKEN`."
            return error_response(401, "token_needed", message, _CHALLENGE)
        if scope.get("method") not in ("GET", "HEAD"):
            message = "This listener is read-only."
            return error_response(405, "method_not_allowed", message, {"Allow": "GET"})
        scope["auth"] = granted
        return None


def _token(authorization: str) -> str:
    scheme, _, sent = authorization.partition(" ")
    if scheme.lower() != "basic":
        return sent.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(sent).decode().partition(":")[2]
    except ValueError:
        return ""
