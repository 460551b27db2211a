"""The status as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import APIRouter, Response
from sse_starlette import EventSourceResponse, ServerSentEvent

from instrument.api.display.media import answers_with
from instrument.api.parameters import TheInstrument
from instrument.daemon.instrument import Instrument

router = APIRouter(tags=["instrument"])

_LOOK_EVERY_S = 0.1
_REPEAT_EVERY_S = 1.0


@router.get("/events", **answers_with("text/event-stream"))
async def events(instrument: TheInstrument) -> Response:
    """A `status` event at each change, and every second, so that silence means a lost link."""
    return EventSourceResponse(_statuses(instrument))


async def _statuses(instrument: Instrument) -> AsyncIterator[ServerSentEvent]:
    # Looked at, not watched: quality control falls overdue by the clock, which tells no watcher.
    sent, sent_s = None, 0.0
    while sent is None or sent.state != "stopping":
        status = instrument.status()
        if status != sent or time.monotonic() - sent_s >= _REPEAT_EVERY_S:
            sent, sent_s = status, time.monotonic()
            yield ServerSentEvent(status.model_dump_json(), event="status")
        await asyncio.sleep(_LOOK_EVERY_S)
