"""The server loads its libraries while the browser loads the page's scripts, not afterwards."""

import gc
import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# At Python's 700 new objects, looking for cycles takes a fifth of the start and holds up one repaint in a few.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def _load() -> None:
    importlib.import_module("pages.widgets.frame")
    gc.freeze()  # modules stay for good, so no collection need look at them again


_loading = threading.Thread(target=_load, name="warm-up", daemon=True)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _loading.start()
    yield


def wait() -> None:
    """Before a page draws anything: Plotly would use a pandas that another thread has half loaded."""
    if _loading.is_alive():
        _loading.join()
