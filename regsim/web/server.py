"""Serve the page. Neither it nor this server contacts any other host."""

import os
import socket
import sys
import warnings
import webbrowser
from importlib import import_module
from threading import Timer

from regsim.errors import InputError
from regsim.scenario.bundled import bundled
from regsim.scenario.scenario import Scenario
from regsim.web.session import check_fits

SCENARIOS: dict[str, Scenario | str] = {}
"""What the page offers, by name. It opens on the first."""

# Solara reads these once, as it is imported. By default it sends telemetry and fetches scripts.
OFFLINE = {
    "SOLARA_APP": "regsim.web.page",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_ASSETS_PROXY": "true",
    "SOLARA_ASSETS_CDN": "offline://",
    "SOLARA_THEME_VARIANT": "light",
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_KERNEL_CULL_TIMEOUT": "10m",
}


def serve_page(source: str, scenario: Scenario, host: str, port: int, browser: bool) -> None:
    check_fits(scenario)
    SCENARIOS[source] = scenario
    SCENARIOS.update({name: name for name in bundled() if name != source})
    os.environ.update(OFFLINE)
    # Solara warns about Mesa's stock page and about embedding, neither of which is used here.
    warnings.filterwarnings("ignore", module="solara")
    # These come with the web extra, whose absence the caller reports.
    import uvicorn

    from regsim.web.guard import OwnSiteOnly

    with _listen(host, port) as listener:
        import_module("regsim.web.page")  # so that a missing library shows now, and not in a tab
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        app = OwnSiteOnly(import_module("solara.server.starlette").app, host)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        config.load()
        print(f"The page is at {address} (Ctrl-C stops it)", flush=True)
        # With no screen, a browser that runs in the terminal would take it over.
        if browser and sys.stdout.isatty() and (sys.platform != "linux" or _has_screen()):
            Timer(0.5, webbrowser.open, [address]).start()
        uvicorn.Server(config).run([listener])


def _has_screen() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _listen(host: str, port: int) -> socket.socket:
    try:
        protocol = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=protocol)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"cannot listen on {host}, port {port} ({cause}); choose another with --port or --host"
        ) from None
