"""cuBLAS through PyTorch, with nothing checked: products.py SECONDS FORMAT... prints each sustained rate."""

import sys
import time
from collections.abc import Callable
from functools import partial

import torch

SIZE = 8192
# Each format's type, and the largest of its inputs, which are whole numbers as gpuvet's are.
FORMATS = {
    "fp64": (torch.float64, 31),
    "fp32": (torch.float32, 31),
    "tf32": (torch.float32, 31),
    "fp16": (torch.float16, 31),
    "bf16": (torch.bfloat16, 31),
    "fp8": (torch.float8_e4m3fn, 4),
    "int8": (torch.int8, 127),
}


def product(name: str) -> Callable[[], object]:
    dtype, largest = FORMATS[name]
    left, right = (torch.randint(-largest, largest + 1, (SIZE, SIZE), device="cuda").to(dtype) for _ in "lr")
    torch.backends.cuda.matmul.allow_tf32 = name == "tf32"
    if name == "fp8":
        one = torch.ones((), device="cuda")
        return partial(torch._scaled_mm, left, right.T, one, one, out_dtype=torch.float32)
    return partial(torch._int_mm if name == "int8" else torch.mm, left, right.T)


def rate(multiply: Callable[[], object], seconds: float) -> float:
    """In tera-operations a second."""
    start, products = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        batch = max(1, int(products / elapsed / 20)) if products else 1  # 50 ms
        for _ in range(batch):
            multiply()
        torch.cuda.synchronize()
        products += batch
    return 2 * SIZE**3 * products / elapsed / 1e12


def main() -> None:
    seconds = float(sys.argv[1])
    for name in sys.argv[2:]:
        multiply = product(name)
        rate(multiply, 0.01)  # loads the kernel
        rate(multiply, seconds / 5)  # as gpuvet does, it lets the clock settle
        print(name, rate(multiply, seconds * 4 / 5))


if __name__ == "__main__":
    main()
