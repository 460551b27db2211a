"""Serving an instrument on loopback until a signal ends it."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from analysis.errors import InputError
from instrument.api.app import bench_app
from instrument.config import Config
from instrument.daemon.instrument import open_instrument
from instrument.rig import DeviceChoice

log = logging.getLogger(__name__)

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def serve(config: Config, choice: DeviceChoice, folder: Path, port: int) -> None:
    os.umask(0o077)
    ended = threading.Event()
    for ending in _ENDING_SIGNALS:
        signal.signal(ending, lambda *_: ended.set())
    # The port comes first: nothing should move for a daemon that cannot be reached.
    with (
        loopback_socket(port) as listener,
        open_instrument(config, choice, folder) as instrument,
        listening(bench_app(instrument), listener),
    ):
        log.info(
            "Motiscope (%s) is at http://127.0.0.1:%d/ with its data in %s",
            choice.source,
            listener.getsockname()[1],
            folder,
        )
        if instrument.sessions.offers_demo:
            log.info("Service mode needs no account here: use the demo login")
        # A signal that lands on another thread is handled only once this one wakes.
        while not ended.wait(0.2):
            pass
        instrument.hardware.begin_stopping()


def loopback_socket(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0).lower()}; "
            "choose another with --port"
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def listening(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    # No access log: a query may hold a specimen id.
    settings = uvicorn.Config(
        app, log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=([listener],), name="http")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
