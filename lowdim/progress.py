"""A progress bar for a terminal or a notebook, which appears only once work has proved long."""

import html
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from algorithms.core.context import Callback, Progress

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(title: str) -> Iterator[Callback | None]:
    """A callback that draws the bar; None where nobody would see one."""
    open_bar = _notebook_bar if _in_notebook() else _terminal_bar if _in_terminal() else None
    if open_bar is None:
        yield None
        return
    with ExitStack() as stack:
        yield _Throttled(lambda: stack.enter_context(open_bar(title)))


class _Throttled:
    """Reports come from any thread, and at every iteration."""

    def __init__(self, open_bar: Callable[[], Callback]) -> None:
        self._open_bar, self._lock = open_bar, threading.Lock()
        self._draw: Callback | None = None
        self._due = time.monotonic() + _QUIET_SECONDS

    def __call__(self, progress: Progress) -> None:
        with self._lock:
            if time.monotonic() >= self._due:
                self._draw = self._draw or self._open_bar()
                self._draw(progress)
                self._due = time.monotonic() + _REDRAW_SECONDS


def _in_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _cost(progress: Progress) -> str:
    return "" if progress.cost is None else f"cost {progress.cost:.5g}"


@contextmanager
def _terminal_bar(title: str) -> Iterator[Callback]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        "{task.description}",
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
        "{task.fields[cost]}",
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None, cost="")
        yield lambda now: bar.update(
            task,
            description=f"{title}: {now.stage}",
            completed=now.step,
            total=now.total,
            cost=_cost(now),
        )


@contextmanager
def _notebook_bar(title: str) -> Iterator[Callback]:
    """Plain HTML, since rich's bar needs ipywidgets in a notebook."""
    from IPython.display import HTML, display

    handle = display(HTML(""), display_id=True)

    def draw(now: Progress) -> None:
        bar = f'<progress value="{now.step}" max="{now.total}"></progress>'
        handle.update(HTML(f"{bar} {html.escape(f'{title}: {now.stage}')} {_cost(now)}"))

    try:
        yield draw
    finally:
        handle.update(HTML(""))
