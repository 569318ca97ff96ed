"""Looking at the data in a pickle without running it.

Stable-Baselines3 keeps spaces and normalisation statistics only in pickles. Here nothing that a pickle names
is imported or called: each name stands for an empty class that records what it is given.
"""

import io
import pickle
from typing import Any

import numpy as np


class _Record:
    def __new__(cls, *arguments: Any, **_: Any) -> "_Record":
        record = super().__new__(cls)
        record._arguments, record._state, record._items = arguments, None, {}
        return record

    _arguments: tuple[Any, ...]
    _state: Any
    _items: dict[Any, Any]

    def __setstate__(self, state: Any) -> None:
        self._state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self._items[key] = value

    def __call__(self, *arguments: Any) -> "_Record":
        return _Record(*arguments)

    def extend(self, items: Any) -> None:
        """Lets a pickled deque be filled. None holds anything that we need."""

    def __getattr__(self, name: str) -> Any:
        if not isinstance(self._state, dict) or name not in self._state:
            raise AttributeError(f"{type(self).__name__} has no {name}")
        return _plain(self._state[name])


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type(name, (_Record,), {"__module__": module})


def inspect_pickle(data: bytes) -> Any:
    """Containers and arrays come back as themselves; other objects as namesakes with their attributes."""
    return _plain(_Reader(io.BytesIO(data)).load())


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if not isinstance(value, _Record):
        return value
    match type(value).__name__, value._arguments, value._state:
        case "OrderedDict", _, _:
            return _plain(value._items)
        case "_frombuffer", (data, dtype, shape, order, *_), _:
            return _numbers(data, dtype).reshape(shape, order=order)
        case "_reconstruct", _, (_, shape, dtype, fortran, data):
            return _numbers(data, dtype).reshape(shape, order="F" if fortran else "C")
        case "scalar", (dtype, data), _:
            return _numbers(data, dtype)[0]
    return value


def _numbers(data: bytes, dtype: _Record) -> np.ndarray:
    return np.frombuffer(data, f"{dtype._state[1]}{dtype._arguments[0]}")
