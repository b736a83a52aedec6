"""Long work says how far it is; a page or the command line listens. A listener stops the work by raising."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float | None, str], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(fraction: float, doing: str) -> None:
    """`fraction` runs from 0 to 1; `doing` is a fixed phrase such as "Fitting curves"."""
    if listener := _listener.get():
        listener(min(fraction, 1.0), doing)


def tick() -> None:
    """Work of unknown length, such as a Newton step, is still going: a chance to show that, or to stop it."""
    if listener := _listener.get():
        listener(None, "")


@contextmanager
def watched(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
