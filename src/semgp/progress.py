"""Live progress on standard error."""

import contextlib
from collections.abc import Callable, Iterator

Show = Callable[[float, str], None]
"""Takes the fraction that is done, and a few words on the state."""


@contextlib.contextmanager
def progress_bar(verbose: object) -> Iterator[Show | None]:
    """Away from a terminal it prints the last state only."""
    if not verbose:
        yield None
        return
    from rich import console, progress

    screen = console.Console(stderr=True)
    columns = progress.BarColumn(), progress.TimeElapsedColumn(), "{task.description}"
    with progress.Progress(
        *columns, console=screen, transient=screen.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda fraction, text: bar.update(task, completed=fraction, description=text)
