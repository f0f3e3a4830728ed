import socket

import pytest

from pipeline.models.encoders import hub
from tests.encoders.tiny import write_encoder


@pytest.fixture(scope="session", autouse=True)
def extra():
    try:
        hub.check_encoder("auto")
    except ValueError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def minilm():
    try:
        return hub.locate(hub.MINILM)
    except ValueError as error:
        pytest.skip(f"needs a download: {error}")


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
