"""Opening the service's port, safely."""

import errno
import socket

from algorithms.core.errors import InputError
from service.http.access import Keys, is_loopback
from service.settings import ApiSettings


def listen(host: str, port: int, settings: ApiSettings) -> socket.socket:
    if not (Keys(settings).are_required or is_loopback(host) or settings.allow_open_access):
        raise InputError(
            f"Without keys, anyone who reaches {host} could read and delete everything. Set "
            "LOWDIM_API_KEYS, or LOWDIM_ALLOW_OPEN_ACCESS=true if the network is yours alone."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use; choose another with --port."
            ) from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
