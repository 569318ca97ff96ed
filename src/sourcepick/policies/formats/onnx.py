"""ONNX models, played by ONNX Runtime on one CPU thread with its built-in operators alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from sourcepick.core.errors import InputError
from sourcepick.core.observations import flat
from sourcepick.core.policy import SIDE_BY_SIDE, Action, Observation, Policy, choices, chosen
from sourcepick.core.spaces import misfit
from sourcepick.files.archive import MAX_BYTES
from sourcepick.files.outputs import replacing
from sourcepick.policies.formats.format import Format

_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}
_ACTION_NAMES = "action", "actions"


class OnnxFormat(Format):
    def claims(self, path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            head = file.read(3)  # the field ir_version, and then the producer's name or the graph
            return path.suffix.lower() == ".onnx" or (head[:1] == b"\x08" and head[2:] in (b"\x12", b"\x3a"))
        return False

    def read(self, path: Path) -> Policy:
        policy = OnnxPolicy(_whole(path))
        policy.reset()  # opens it
        return policy

    def files(self, path: Path) -> tuple[Path, ...]:
        with suppress(InputError):
            return path, *_external_files(_parse(path), path)
        return (path,)

    def copy(self, files: Sequence[Path], path: Path) -> list[Path]:
        with replacing(path, None) as scratch:
            scratch.write_bytes(_whole(files[0]))
        return [path]


class OnnxPolicy(Policy):
    """The first input is the observation, or inputs are named after a dictionary's keys. Any others are a memory:
    zeros at first, and then the last outputs. The action is the output of that name, or else the first.
    """

    def __init__(
        self,
        model: bytes,
        action_space: gymnasium.Space | None = None,
        one_hot: int = 0,
        batched: bool = False,
    ) -> None:
        self.model, self._actions, self._one_hot, self.batched = model, action_space, one_hot, batched
        self._choices = None if action_space is None else choices(action_space)
        self._limits = (action_space.low, action_space.high) if isinstance(action_space, spaces.Box) else ()
        self._memory: list[np.ndarray] = []

    def __repr__(self) -> str:
        return "<ONNX policy>"

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxPolicy, (self.model, self._actions, self._one_hot, self.batched)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            return onnxruntime.InferenceSession(self.model, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors share no other base
            raise InputError(f"ONNX Runtime cannot play it with its built-in operators: {error}") from error

    @cached_property
    def _inputs(self) -> dict[str, tuple[list[int], np.dtype]]:
        """The shape, with -1 where it is open, and the type of each."""
        return {
            each.name: (
                [n if isinstance(n, int) else -1 for n in each.shape],
                np.dtype(_DTYPES.get(each.type, each.type[7:-1])),
            )
            for each in self._session.get_inputs()
        }

    @cached_property
    def _outputs(self) -> list[str]:
        names = [each.name for each in self._session.get_outputs()]
        return sorted(names, key=lambda name: name.lower() not in _ACTION_NAMES)

    @cached_property
    def _takes_batches(self) -> bool:
        """Whether its one input is [n, d], and each row gets its own answer: an open axis doesn't promise that."""
        (name, (shape, dtype)), *others = self._inputs.items()
        if others or len(shape) != 2 or shape[0] != -1 or shape[1] < 1:
            return False
        rows = np.random.default_rng(0).normal(size=(SIDE_BY_SIDE, shape[1])).astype(dtype)
        with suppress(Exception):
            together, *apart = (
                self._session.run(self._outputs, {name: each})[0].reshape(len(each), -1)
                for each in (rows, *rows[:, None])
            )
            return np.allclose(together, np.concatenate(apart), atol=1e-5)
        return False

    def for_spaces(self, observation_space: gymnasium.Space, action_space: gymnasium.Space) -> Policy:
        shape, _ = next(iter(self._inputs.values()))
        size, states = abs(int(np.prod(shape))), choices(observation_space)
        if (
            isinstance(observation_space, spaces.Box)
            and -1 not in shape[1:]
            and size != observation_space.low.size
        ):
            raise misfit("observations", f"of shape {shape}", observation_space)
        batched = isinstance(observation_space, spaces.Box) and self._takes_batches
        return OnnxPolicy(self.model, action_space, size if size == states else 0, batched)

    def save(self, path: Path | str) -> None:
        with replacing(Path(path), "policy") as scratch:
            scratch.write_bytes(self.model)

    def reset(self) -> None:
        self._memory = []
        if not self._inputs:
            raise InputError("The model takes no observation.")

    def act(self, observation: Observation) -> Action:
        feed = self._observed(observation)
        outputs = (
            self._session.run(self._outputs, feed) if len(feed) == len(self._inputs) else self._recall(feed)
        )
        return self._as_actions(outputs[0].reshape(1, -1))[0]

    def act_batch(self, observations: Sequence[Observation]) -> Sequence[Action]:
        if not self.batched:
            return super().act_batch(observations)
        ((name, (shape, dtype)),) = self._inputs.items()
        outputs = self._session.run(self._outputs, {name: np.array(observations, dtype).reshape(shape)})
        return self._as_actions(outputs[0].reshape(len(observations), -1))

    def _as_actions(self, outputs: np.ndarray) -> Any:
        """[n, ...] from [n, k]."""
        actions = chosen(outputs, self._choices)
        if self._limits and actions.shape[1] == self._limits[0].size:
            low, high = self._limits
            return np.minimum(np.maximum(actions.reshape(-1, *low.shape), low), high)
        return actions[:, 0] if actions.shape[1:] == (1,) and actions.dtype.kind in "iu" else actions

    def _recall(self, feed: dict[str, np.ndarray]) -> list[np.ndarray]:
        """The outputs of a model with a memory."""
        remembered = [name for name in self._inputs if name not in feed]
        if len(remembered) >= len(self._outputs):
            raise InputError(
                f"The model's inputs {remembered} are neither the observation nor a memory that it gives out."
            )
        for place, name in enumerate(remembered):
            shape, dtype = self._inputs[name]
            feed[name] = self._memory[place] if self._memory else np.zeros(np.abs(shape), dtype)
        outputs = self._session.run(self._outputs, feed)
        self._memory = outputs[-len(remembered) :]
        return outputs

    def _observed(self, observation: Observation) -> dict[str, np.ndarray]:
        if isinstance(observation, dict) and (keys := self._inputs.keys() & observation.keys()):
            return {key: self._as_input(key, observation[key]) for key in keys}
        first = next(iter(self._inputs))
        if self._one_hot:
            return {first: self._as_input(first, np.arange(self._one_hot) == observation)}
        return {
            first: self._as_input(first, flat(observation) if isinstance(observation, dict) else observation)
        }

    def _as_input(self, name: str, values: Observation) -> np.ndarray:
        shape, dtype = self._inputs[name]
        array = np.asarray(values, dtype)
        if array.ndim == 3 and list(array.shape) != shape[-3:] == [array.shape[2], *array.shape[:2]]:
            array = array.transpose(2, 0, 1)  # an image, for a network that takes its channels first
        if shape.count(-1) > 1:
            return array.reshape((1,) * (len(shape) - array.ndim) + array.shape)
        return array.reshape(shape)


def _parse(path: Path) -> Any:
    if not all(map(find_spec, ("onnx", "onnxruntime"))):
        raise InputError("An ONNX model needs ONNX Runtime. Install sourcepick's extra 'onnx'.")
    import onnx

    try:
        return onnx.load(path, format="protobuf", load_external_data=False)
    except Exception as error:
        raise InputError(f"Cannot read {path} as an ONNX model: {error}") from error


def _whole(path: Path) -> bytes:
    """The model with its external data inside it, so that the runtime opens no file."""
    model = _parse(path)
    if not _external_files(model, path):
        return path.read_bytes()
    room = MAX_BYTES
    for tensor, entries in _external(model):
        try:
            with (path.parent / entries["location"]).open("rb") as file:
                file.seek(int(entries.get("offset", 0)))
                tensor.raw_data = file.read(min(int(entries.get("length", room)), room))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the weights of {path}: {error}") from error
        if (room := room - len(tensor.raw_data)) <= 0:
            raise InputError(f"The weights of {path} pass the limit of {MAX_BYTES / 1e9:g} GB.")
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model.SerializeToString()


def _external_files(model: Any, path: Path) -> list[Path]:
    files = sorted({path.parent / entries.get("location", "") for _, entries in _external(model)})
    for file in files:
        if not (os.path.isfile(file) and file.resolve().is_relative_to(path.parent.resolve())):  # noqa: PTH113
            raise InputError(
                f"{path} keeps its weights in {file}, which is not a file in the model's own folder."
            )
    return files


def _external(message: Any) -> Iterator[tuple[Any, dict[str, str]]]:
    """Each tensor whose data is in another file, wherever it lies in the model, and where that data is."""
    if message.DESCRIPTOR.name == "TensorProto":
        if message.data_location == message.EXTERNAL:
            yield message, {entry.key: entry.value for entry in message.external_data}
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _external(part)
