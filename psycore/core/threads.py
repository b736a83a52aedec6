"""Our linear algebra runs on one thread, and the user's own keeps all of its threads.

The threads of a BLAS library wait for each other, so one busy core slows a small fit tenfold.
"""

import importlib
import threading
from contextlib import ContextDecorator, ExitStack
from functools import cache

from threadpoolctl import ThreadpoolController


class _OneThread(ContextDecorator):
    """The limit is the whole process's. So of fits that nest or overlap, the first sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._working = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._working:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._working += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._working -= 1
            if not self._working:
                self._limit.close()


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes as long as a small fit, so it is done once."""
    importlib.import_module("scipy.linalg")  # NumPy and SciPy may each bring a BLAS, and both must be loaded
    return ThreadpoolController()


one_thread = _OneThread()  # a decorator, or the subject of a `with`
