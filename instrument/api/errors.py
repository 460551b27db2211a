"""The one shape of every error: `{"error": {"code": …, "message": …}}`."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from analysis.errors import InputError
from analysis.settings import Frozen
from instrument.daemon.clock import ClockError
from instrument.devices.interfaces import DeviceError, StoppedError
from instrument.errors import (
    ConflictError,
    DiskError,
    ExamError,
    LoginError,
    NotFoundError,
    ReasonNeededError,
    ThrottledError,
    first_problem,
)


class Problem(Frozen):
    code: str
    message: str


class ErrorBody(Frozen):
    error: Problem


_REPLIES: dict[type[Exception], tuple[int, str]] = {
    NotFoundError: (404, "not_found"),
    ReasonNeededError: (409, "reason_needed"),
    ClockError: (409, "clock_behind"),
    ConflictError: (409, "conflict"),
    ExamError: (409, "no_result"),
    InputError: (422, "invalid"),
    DeviceError: (503, "device_fault"),
    DiskError: (507, "disk_fault"),
}


def error_response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    body = ErrorBody(error=Problem(code=code, message=message))
    return JSONResponse(body.model_dump(), status, headers)


def add_error_handlers(app: FastAPI) -> None:
    others = (LoginError, ThrottledError, StoppedError, RequestValidationError, HTTPException)
    for kind in (*_REPLIES, *others, Exception):
        app.add_exception_handler(kind, _reply)


async def _reply(_request: Request, error: Exception) -> JSONResponse:
    match error:
        case RequestValidationError(body=bytes()):
            return error_response(422, "invalid", "Send JSON, with Content-Type: application/json.")
        case RequestValidationError():
            return error_response(422, "invalid", first_problem(error.errors()))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return error_response(error.status_code, code, error.detail, error.headers)
        case LoginError():
            return error_response(401, "login_needed", str(error), {"WWW-Authenticate": "Bearer"})
        case ThrottledError():
            return error_response(429, "throttled", str(error), {"Retry-After": str(error.wait_s)})
        case StoppedError():
            return error_response(409, "conflict", "The instrument is shutting down.")
    for kind, (status, code) in _REPLIES.items():
        if isinstance(error, kind):
            return error_response(status, code, str(error))
    return error_response(500, "internal", "The software failed. Its log has the details.")
