"""How many threads the linear algebra gets, in the processes that are ours: the app, the command and the tests."""

import os


def use_one_thread() -> None:
    """Call before NumPy loads. OpenBLAS's threads wait for each other, so one busy core slows small fits tenfold."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
