"""Only the page's own address is answered."""

import socket
from http.client import HTTPConnection

import pytest
from starlette.datastructures import Headers

from regsim.web.guard import OwnSiteOnly

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def test_the_server_refuses_another_site(address):
    def status(path, headers):
        connection = HTTPConnection(address.removeprefix("http://"), timeout=60)
        try:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status
        finally:
            connection.close()

    assert status("/readyz", {"Origin": address}) == 200
    assert status("/readyz", {"Host": "other.example"}) == 403
    for stranger in (
        {"Origin": "http://other.example"},
        {"Origin": "http://other.example", "Host": "other.example"},
    ):
        assert status("/jupyter/api/kernels/1/channels", WEBSOCKET | stranger) == 403


@pytest.mark.parametrize(
    ("listening", "host", "origin", "allowed"),
    [
        ("127.0.0.1", "localhost:9000", "http://localhost:9000", True),
        ("::1", "[::1]:8765", "http://[::1]:8765", True),
        ("Lab.example", "lab.example:8765", None, True),
        ("0.0.0.0", "192.0.2.7:8765", "http://192.0.2.7:8765", True),
        ("0.0.0.0", f"{socket.gethostname()}:8765", None, True),
        ("0.0.0.0", "other.example:8765", "http://other.example:8765", False),
        ("127.0.0.1", "localhost.other.example", None, False),
        ("127.0.0.1", "localhost:8765", "http://localhost:3000", False),
        ("127.0.0.1", "localhost:8765", "null", False),
        ("127.0.0.1", "[::1", None, False),
        ("", "", None, False),
    ],
)
def test_which_addresses_are_its_own(listening, host, origin, allowed):
    headers = {"host": host} | ({"origin": origin} if origin else {})
    assert OwnSiteOnly(None, listening).allows(Headers(headers)) == allowed
