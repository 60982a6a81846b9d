"""The `semgp` command: its subcommands, and how they end."""

import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import semgp
from semgp.cli import explain, export, fit, predict, show, study, synth
from semgp.cli.options import tell
from semgp.errors import InputError, UndefinedWarning

# The base of all mistakes in a command line, which Typer does not export by name.
_UsageError: Any = typer.BadParameter.__base__

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    fit.fit,
    predict.predict,
    explain.explain,
    show.show,
    export.export,
    synth.synth,
    study.study,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Short formulas from tables, and small circuits from truth tables."""
    if context.invoked_subcommand is None:
        print(f"semgp {semgp.__version__}" if version else context.get_help())


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one line and status 2."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UndefinedWarning)
            warnings.showwarning = lambda message, *_, **__: tell("warning", message)
            return app(arguments, prog_name="semgp", standalone_mode=False) or 0
    except _UsageError as error:
        command = error.ctx.command_path if error.ctx else "semgp"
        tell("error", f"{error.format_message().rstrip('.')}; see {command} --help")
    except InputError as error:
        tell("error", error)
    except OSError as error:
        tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
    except MemoryError:
        tell("error", "out of memory; use fewer rows, or a smaller population or size")
    return 2


def main() -> None:
    # The kernels bring their own threads, and an idle BLAS pool would compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("semgp").disabled = not sys.stderr.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.set_int_max_str_digits(0)  # Sizes are exact.
    # Importing makes many lasting objects, and searching them for cycles is a tenth of a fit.
    gc.set_threshold(100_000)
    status = run()
    gc.freeze()
    sys.exit(status)
