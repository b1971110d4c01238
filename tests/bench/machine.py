"""Where things are on this machine, and how fast it can be at best."""

import argparse
import os
import platform
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MIB = 1 << 20
HERE = Path(__file__).resolve().parent
# This folder is tests/bench in the sources, and share/swathe/bench in a bundle.
PROGRAMS = HERE.parents[1] / "build/bin" if HERE.parent.name == "tests" else HERE.parents[2] / "bin"


def data_folder() -> Path:
    """SWATHE_DATA, or where toolchain/demo keeps Indian Pines."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    data = os.environ.get("SWATHE_DATA") or os.environ.get("SWATHE_CACHE")
    return Path(data or user_cache / "swathe")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def best_seconds(work: Callable[[], object], budget_s: float, least_runs: int = 1) -> float:
    """The fastest of the runs that start within the budget, which is time_kernel's rule too."""
    runs: list[float] = []
    while len(runs) < least_runs or sum(runs) < budget_s:
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return min(runs)


def describe_cpu() -> str:
    match = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{match[1] if match else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def name_blas_kernels() -> None:
    """FAISS's OpenBLAS takes a processor that it does not know for a Pentium 4."""
    flags = Path("/proc/cpuinfo").read_text().split()
    for flag, kernels in {"avx512bw": "SkylakeX", "avx2": "Haswell"}.items():
        if flag in flags:
            os.environ.setdefault("OPENBLAS_CORETYPE", kernels)


@dataclass
class Ceiling:
    """The rates of a large float32 matrix product, and of a large copy (read plus written)."""

    device: str
    flops_per_second: float
    bytes_per_second: float
    multiprocessors: int | None = None


def cpu_ceiling(threads: int) -> Ceiling:
    side = 2048
    left, right, product = np.ones((3, side, side), np.float32)
    product_s = best_seconds(lambda: np.matmul(left, right, out=product), 1, 2)
    source, copy = np.ones((2, threads, 256 * MIB // threads), np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        copy_s = best_seconds(lambda: list(pool.map(np.copyto, copy, source)), 0.3, 2)
    return Ceiling(describe_cpu(), 2 * side**3 / product_s, 2 * source.nbytes / copy_s)


def cuda_ceiling() -> Ceiling:
    import torch

    def finished(work: Callable[[], object]) -> float:
        return best_seconds(lambda: (work(), torch.cuda.synchronize()), 0.2, 3)

    side = 8192
    matrix = torch.rand(side, side, device="cuda")
    source, copy = torch.zeros(2, 1024 * MIB, dtype=torch.uint8, device="cuda")
    flops = 2 * side**3 / finished(lambda: matrix @ matrix)
    bandwidth = 2 * len(source) / finished(lambda: copy.copy_(source))
    gpu = torch.cuda.get_device_properties(0)
    return Ceiling(gpu.name, flops, bandwidth, gpu.multi_processor_count)
