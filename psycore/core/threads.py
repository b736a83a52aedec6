"""Our linear algebra runs on one thread, and the user's own keeps all of its threads.

The threads of a BLAS library wait for each other, so one busy core slows a small fit tenfold. Large products
are shared among threads of our own: see `numerics/products.py`.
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
        self.lent = 1  # the threads that BLAS had before the limit, which we may use in our own way

    def __enter__(self) -> None:
        with self._lock:
            if not self._working:
                limit = self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
                self.lent = limit.get_original_num_threads()["blas"] or 1
            self._working += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._working -= 1
            if not self._working:
                self._limit.close()
                self.lent = 1


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes as long as a small fit, so it is done once."""
    importlib.import_module("scipy.linalg")  # NumPy and SciPy may each bring a BLAS, and both must be loaded
    return ThreadpoolController()


one_thread = _OneThread()  # a decorator, or the subject of a `with`
