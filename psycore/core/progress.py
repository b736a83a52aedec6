"""Long work says how far it is; a page or the command line listens. A listener stops the work by raising."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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


def share(start: float, end: float) -> AbstractContextManager[None]:
    """The progress of the work inside counts as this stretch of the whole."""
    return _passed_on(lambda fraction: start + fraction * (end - start))


def step(fraction: float, doing: str) -> AbstractContextManager[None]:
    """One of many jobs. Its own progress would make the bar jump, so it only gives a chance to stop."""
    report(fraction, doing)
    return _passed_on(lambda _: None)


def _passed_on(moved: Callable[[float], float | None]) -> AbstractContextManager[None]:
    if not (outer := _listener.get()):
        return nullcontext()
    return watched(lambda fraction, doing: outer(None if fraction is None else moved(fraction), doing))
