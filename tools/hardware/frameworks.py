#!/usr/bin/env python3
"""frameworks.py FRAMEWORK STEP: as probe.c, on a framework that this Python has. Prints one line.

count    the number of GPUs
worker   the logical device of a new thread's array, once the main thread has selected device 1
compute  the sum of the square of a 64 x 64 matrix of ones, worked out on the last GPU
"""

from __future__ import annotations

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

SIZE = 64


class PyTorch:
    def __init__(self) -> None:
        self.torch = import_module("torch")

    def count(self) -> int:
        self.torch.cuda.init()
        return int(self.torch.cuda.device_count())

    def select(self, logical: int) -> None:
        self.torch.cuda.set_device(logical)

    def allocate(self) -> int:
        return int(self.torch.empty(1, device="cuda").device.index)

    def compute(self) -> float:
        ones = self.torch.ones(SIZE, SIZE, device="cuda")
        return float((ones @ ones).sum())


class CuPy:
    def __init__(self) -> None:
        self.cupy = import_module("cupy")

    def count(self) -> int:
        return int(self.cupy.cuda.runtime.getDeviceCount())

    def select(self, logical: int) -> None:
        self.cupy.cuda.Device(logical).use()

    def allocate(self) -> int:
        return int(self.cupy.empty(1).device.id)

    def compute(self) -> float:
        ones = self.cupy.ones((SIZE, SIZE))
        return float((ones @ ones).sum())


class Numba:
    def __init__(self) -> None:
        self.cuda = import_module("numba.cuda")

    def count(self) -> int:
        return len(self.cuda.gpus)

    def select(self, logical: int) -> None:
        self.cuda.select_device(logical)

    def allocate(self) -> int:
        self.cuda.device_array(1)
        return int(self.cuda.get_current_device().id)

    def compute(self) -> float:
        """It has no matrix product, so this adds up the entries of one."""
        square = self.cuda.to_device(import_module("numpy").full(SIZE * SIZE, float(SIZE)))
        return float(self.cuda.reduce(lambda one, other: one + other)(square))


class JAX:
    """It names a device in each call, and has none for a thread."""

    def __init__(self) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.jax = import_module("jax")

    def count(self) -> int:
        return len(self.jax.devices("gpu"))

    def select(self, logical: int) -> None:
        self.device = self.jax.devices("gpu")[logical]

    def compute(self) -> float:
        ones = self.jax.device_put(import_module("numpy").ones((SIZE, SIZE), "f4"), self.device)
        return float((ones @ ones).sum())


def take_step(name: str, step: str) -> str:
    framework: Any = {"PyTorch": PyTorch, "CuPy": CuPy, "Numba": Numba, "JAX": JAX}[name]()
    count = framework.count()
    if step == "count":
        return f"{count} GPUs"
    framework.select(count - 1)
    if step == "compute":
        return f"sum {framework.compute():.0f}"
    with ThreadPoolExecutor(1) as pool:
        return f"device {pool.submit(framework.allocate).result()}"


if __name__ == "__main__":
    try:
        print(take_step(*sys.argv[1:]))
    except Exception as error:
        print(f"{type(error).__name__}: {' '.join(str(error).split())[:200]}")
