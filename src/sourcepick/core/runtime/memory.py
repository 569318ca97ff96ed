"""Arrays laid out for compiled code."""

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE = 64


def aligned_zeros(count: int, dtype: DTypeLike) -> np.ndarray:
    """[count] zeros that start on a cache line: vector loads that straddle two take longer."""
    memory = np.zeros(count * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(count, dtype, memory, -memory.ctypes.data % CACHE_LINE)
