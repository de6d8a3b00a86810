"""The command line. Commands import what they need as they run, so that `--help` loads little."""

import io
import os
import signal
import sys

import typer

from regsim.cli import assessing, commands
from regsim.errors import InputError

app = typer.Typer(
    help="When does penalising a trial design pay, and what should a regulator announce?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback()(commands.options)
for command in (
    commands.scenarios,
    commands.solve,
    commands.compare,
    commands.run,
    commands.design,
    commands.sweep,
    commands.report,
    commands.serve,
    assessing.assess,
):
    app.command()(command)


def main() -> None:
    # The arrays here are too small to share out, so a pool of threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Exit by the normal route when asked to, so that a half-written folder is cleared away.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except InputError as error:
        print(f"regsim: {error}", file=sys.stderr)
        sys.exit(2)
