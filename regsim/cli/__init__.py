"""The command line. Commands import what they need as they run, so that `--help` loads little."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from typing import NoReturn

import typer

from regsim.cli import assessing, commands
from regsim.errors import InputError, interruptible
from regsim.views.symbols import SPELL_OUT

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
    # Importing and compiling make many lasting objects, which need not be searched so often.
    gc.set_threshold(7000)
    atexit.register(gc.freeze)  # nor once more on the way out
    # Exit by the normal route when asked to, so that a half-written folder is cleared away.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELL_OUT)
    log = logging.getLogger("regsim")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    try:
        with interruptible():
            app()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except InputError as error:
        _refuse(str(error))
    except MemoryError:
        _refuse("there is not enough memory for this; try fewer patients, looks or sponsors")
    except OSError as error:  # such as a name that is too long, or output to a full disk
        # What is left in the buffer would fail again at exit, with a second message.
        sys.stdout = io.StringIO()
        _refuse(f"{error.filename or 'cannot go on'}: {error.strerror or error}")


def _refuse(message: str) -> NoReturn:
    print(f"regsim: {message}", file=sys.stderr)
    sys.exit(2)
