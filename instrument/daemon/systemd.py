"""Telling systemd that the daemon is ready and alive. Without systemd it does nothing."""

import os
import socket
import time
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            abstract = address.startswith("@")
            path = "\0" + address[1:] if abstract else address
            manager.sendto(state.encode(), socket.MSG_DONTWAIT, path)


class Watchdog:
    def __init__(self) -> None:
        self._every_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 4
        self._due_s = 0.0

    def feed(self) -> None:
        if self._every_s and time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + self._every_s
            notify("WATCHDOG=1")
