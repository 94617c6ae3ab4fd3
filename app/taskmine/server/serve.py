"""Running the web app."""

import errno
import socket
from threading import Thread

import uvicorn
from sqlalchemy import Engine

from taskmine.errors import InputError
from taskmine.settings import Settings

DEFAULT_PORT = 8000


def listen(host: str, port: int | None) -> socket.socket:
    """Bind before anything slow, so that an early visitor waits and is not refused."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    wanted = DEFAULT_PORT if port is None else port
    try:
        listener = socket.create_server((host, wanted), family=family, backlog=2048)
    except TypeError:
        raise InputError(f"--host: {host!r} is not a host name or an address.") from None
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        raise InputError(
            f"Cannot listen on {host}:{wanted}: {error.strerror}. Try another --host or --port."
        ) from None
    # Or each reply's body waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, settings: Settings) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return str(settings.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}").rstrip("/")


def serve(engine: Engine, settings: Settings, listener: socket.socket, host: str) -> None:
    from taskmine.server.app import create_app
    from taskmine.server.warm import warm_up

    app = create_app(engine, settings, host=host)
    Thread(target=warm_up, args=(app,), daemon=True).start()
    # No access log: sign-in links carry their secret in the path.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", timeout_graceful_shutdown=5, server_header=False
    )
    uvicorn.Server(config).run([listener])
