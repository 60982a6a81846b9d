"""Live progress on standard error."""

import contextlib
import time
from collections.abc import Callable, Iterator

from semgp.compiled.jit import COMPILING, compile_clock
from semgp.model.model import describe_size
from semgp.search.budget import Budget
from semgp.search.loop import Search

_SECONDS_BETWEEN_UPDATES = 0.1


@contextlib.contextmanager
def progress_bar(budget: Budget, show: bool) -> Iterator[Callable[[Search], None]]:
    """Give an observer for the search loop. Away from a terminal it prints the last state only."""
    if not show:
        yield lambda _: None
        return
    from rich import console, progress

    screen = console.Console(stderr=True)
    columns = progress.BarColumn(), progress.TimeElapsedColumn(), "{task.description}"
    with progress.Progress(*columns, console=screen, transient=screen.is_terminal) as bar:
        task, due = bar.add_task("starting", total=1), 0.0

        def observe(search: Search) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
                fraction, loss, size = search.progress()
                bar.update(
                    task,
                    completed=max(fraction, budget.elapsed / budget.max_time),
                    description=f"loss {loss:.4g} with {describe_size(size)} nodes",
                )

        with compile_clock.announcing(lambda: bar.update(task, description=COMPILING)):
            yield observe
