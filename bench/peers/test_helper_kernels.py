"""Kernels with a function and shared memory as pytest cases, for pytest-xdist to spread over the cores."""

import os

import cupy as cp
import numpy as np
import pytest

SOURCE = """
__device__ float scaled(float x) { return x * %d + 1; }
extern "C" __global__ void reverse(float* a) {
  __shared__ float tile[96];
  tile[threadIdx.x] = scaled(a[threadIdx.x]);
  __syncthreads();
  a[threadIdx.x] = tile[95 - threadIdx.x];
}
"""


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    metafunc.parametrize("factor", range(1, int(os.environ["KERNEL_COUNT"]) + 1))


def test_kernel(factor: int) -> None:
    start = np.arange(96, dtype=np.float32)
    values = cp.asarray(start)
    cp.RawKernel(SOURCE % factor, "reverse")((1,), (96,), (values,))
    assert np.array_equal(values.get(), start[::-1] * factor + 1)
