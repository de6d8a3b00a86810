"""Keep other sites that are open in the user's browser from driving the page."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = ("localhost", "127.0.0.1", "::1")
EVERY_ADDRESS = ("", "0.0.0.0", "::")
REFUSAL = "regsim answers only its own page. Open the address that it printed, or set --host."


class OwnSiteOnly:
    """A site can point its own name at this machine, and can open a websocket to any address."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self.allows(Headers(scope=scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(REFUSAL, status_code=403)(scope, receive, send)

    def allows(self, headers: Headers) -> bool:
        host = headers.get("host", "")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return False
        try:
            return self._is_own(urlsplit(f"//{host}").hostname or "?")
        except ValueError:  # malformed, or a name where only an address would do
            return False

    def _is_own(self, name: str) -> bool:
        """The port is free, as a tunnel may change it."""
        if name in (self._host, *LOOPBACK):
            return True
        if self._host not in EVERY_ADDRESS:
            return False
        machine = socket.gethostname().lower()
        # A router or container may translate the address. Only a name can be pointed elsewhere.
        return name in (machine, f"{machine}.local") or bool(ip_address(name))
