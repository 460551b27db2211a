"""The remote listener's socket and its certificate."""

import os
import socket
import ssl
from contextlib import suppress
from typing import Any

from analysis.errors import InputError
from instrument.config import RemoteConfig

MOST_CONNECTIONS = 200


class _CappedListener(socket.socket):
    """Connections that are left open must not use up the files that an exam needs."""

    def __init__(self, bound: socket.socket) -> None:
        super().__init__(fileno=bound.detach())
        self._accepted: list[socket.socket] = []

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._accepted = [*(one for one in self._accepted if one.fileno() >= 0), connection]
        if len(self._accepted) > MOST_CONNECTIONS:
            with suppress(OSError):
                self._accepted.pop(0).shutdown(socket.SHUT_RDWR)
        return connection, address


def remote_socket(remote: RemoteConfig) -> socket.socket:
    family = socket.AF_INET if remote.address.version == 4 else socket.AF_INET6
    try:
        return _CappedListener(
            socket.create_server((str(remote.address), remote.port), family=family)
        )
    except OSError as error:
        raise InputError(
            f"cannot listen on {remote.address}, port {remote.port}: "
            f"{os.strerror(error.errno or 0).lower()}; check [remote] in the configuration"
        ) from error


def tls_context(remote: RemoteConfig) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    files = f"{remote.certificate_file} and {remote.key_file}"
    try:
        # Without a password, a locked key would wait for one at the terminal.
        context.load_cert_chain(remote.certificate_file, remote.key_file, password="")
    except ssl.SSLError as error:
        raise InputError(
            f"{files} must be a certificate and its own key, as PEM with no password"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {files}: {error.strerror}") from error
    return context
