"""Progress of long work: a bar on stderr or in a notebook, JSON lines, or nothing."""

import html
import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

Style = Literal["bar", "json", "none"]
PATIENCE = 0.7  # seconds before a bar appears, so that quick work shows none

_style: Style = "bar"
_one_bar = threading.Lock()


def show_progress(style: Style) -> None:
    """Choose how progress is shown from now on.

    Parameters
    ----------
    style : {"bar", "json", "none"}
        A bar for work that takes a while (the default), JSON lines on stderr, or nothing.

    Returns
    -------
    None

    Examples
    --------
    >>> hc.show_progress("bar")
    """
    global _style
    _style = style


@contextmanager
def task(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Report on work of `total` steps. The block calls the yielded function with each number of steps done."""
    start, done, lock = time.monotonic(), 0, threading.Lock()
    in_front = threading.current_thread() is threading.main_thread()  # background work has no place for a bar
    draw: Callable[[int], None] | None = None

    def advance(steps: int = 1) -> None:
        nonlocal done, draw
        with lock:
            done += steps
            if _style == "json":
                sys.stderr.write(json.dumps({"task": description, "done": done, "total": total}) + "\n")
            elif _style == "bar" and in_front:
                if draw is None and time.monotonic() - start > PATIENCE and _one_bar.acquire(blocking=False):
                    stack.callback(_one_bar.release)
                    draw = stack.enter_context(_bar(description, total))
                if draw:
                    draw(done)

    with ExitStack() as stack:
        advance(0)
        yield advance
    logging.getLogger(__name__).debug("%s took %.2f s", description, time.monotonic() - start)


@contextmanager
def _bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    if console.is_jupyter:  # rich's own live display there needs ipywidgets
        from IPython.display import HTML, display

        def page(done: int) -> HTML:
            return HTML(f'{html.escape(description)} <progress value="{done}" max="{total}"></progress>')

        shown = display(page(0), display_id=True)
        try:
            yield lambda done: shown.update(page(done))
        finally:
            shown.update(HTML(""))
        return
    with Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as bars:
        row = bars.add_task(escape(description), total=total)
        yield lambda done: bars.update(row, completed=done)
