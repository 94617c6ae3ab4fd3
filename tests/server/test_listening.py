import errno
import socket

import pytest

from taskmine.errors import InputError
from taskmine.server.serve import listen


def test_a_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as first, pytest.raises(InputError, match="already in use"):
        listen("127.0.0.1", first.getsockname()[1])


def test_a_host_that_cannot_be_a_name_is_refused():
    with pytest.raises(InputError, match="not a host name"):
        listen("é" * 100, 0)


def test_a_refusal_names_the_default_port(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(socket, "create_server", refuse)
    with pytest.raises(InputError, match=r"127\.0\.0\.1:8000: Permission denied"):
        listen("127.0.0.1", None)
