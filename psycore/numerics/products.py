"""Large matrix products, shared among the cores.

BLAS is held to one thread, because its threads spin while they wait. These sleep, so a busy core costs only its share.
"""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from operator import matmul

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from psycore.core.threads import one_thread

SHARE = 2e7  # multiplications that repay the start of a thread several times over


def product(left: NDArray[np.float64] | csr_array, right: NDArray[np.float64]) -> NDArray[np.float64]:
    """left @ right, for matrices or stacks of them. Each thread takes some of the rows."""
    rows = left.shape[-2]
    threads = min(one_thread.lent, int(left.size * right.shape[-1] / SHARE), rows)
    if threads < 2:
        return left @ right
    parts = [left[..., rows * k // threads : rows * (k + 1) // threads, :] for k in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        jobs = [pool.submit(copy_context().run, matmul, part, right) for part in parts]  # np.errstate is in the context
    return np.concatenate([job.result() for job in jobs], axis=-2)
