"""The array libraries that race fieldmark, behind the few operations that the problems need."""
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Array = Any
Window = tuple[slice, ...]
Step = Callable[..., Array]


class NumPy:
    """Runs on the host only. The other frameworks override what they spell differently."""

    backends: tuple[str, ...] = ("host",)

    def __init__(self, backend: str) -> None:
        self.xp: Any = np
        self.version: str = np.__version__

    def put(self, array: Array) -> Array:
        return np.array(array)

    def get(self, array: Array) -> Array:
        return np.asarray(array)

    def wait(self, array: Array) -> None:
        """Returns once the array is computed, on the host back end."""

    def compile(self, step: Step, updates_first: bool) -> Step:
        return step

    def permute(self, array: Array, order: Sequence[int]) -> Array:
        return self.xp.transpose(array, order)

    def pack(self, array: Array) -> Array:
        return array.copy()

    def assign(self, array: Array, window: Window, value: Array) -> Array:
        array[window] = value
        return array


class Torch(NumPy):
    backends = ("host", "cuda")

    def __init__(self, backend: str) -> None:
        import torch

        self.xp, self.version = torch, str(torch.__version__)
        self.device = "cuda" if backend == "cuda" else "cpu"

    def put(self, array: Array) -> Array:
        return self.xp.from_numpy(array).to(self.device, copy=True)

    def get(self, array: Array) -> Array:
        return array.cpu().numpy()

    def compile(self, step: Step, updates_first: bool) -> Step:
        # Past a few compilations of one function, PyTorch would silently stop compiling it.
        self.xp.compiler.reset()
        compiled: Step = self.xp.compile(step, dynamic=False, fullgraph=True)
        return compiled

    def permute(self, array: Array, order: Sequence[int]) -> Array:
        return array.permute(*order)

    def pack(self, array: Array) -> Array:
        return array.clone(memory_format=self.xp.contiguous_format)


class Jax(NumPy):
    backends = ("host", "cuda")

    def __init__(self, backend: str) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        self.jax: Any = jax
        self.jax.config.update("jax_enable_x64", True)
        self.xp, self.version = self.jax.numpy, self.jax.__version__
        self.device = self.jax.devices("gpu" if backend == "cuda" else "cpu")[0]

    def put(self, array: Array) -> Array:
        return self.jax.device_put(array, self.device, may_alias=False)

    def wait(self, array: Array) -> None:
        array.block_until_ready()

    def compile(self, step: Step, updates_first: bool) -> Step:
        compiled: Step = self.jax.jit(step, donate_argnums=(0,) if updates_first else ())
        return compiled

    def assign(self, array: Array, window: Window, value: Array) -> Array:
        return array.at[window].set(value)


FRAMEWORKS: dict[str, type[NumPy]] = {"numpy": NumPy, "torch": Torch, "jax": Jax}
