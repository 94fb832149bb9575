"""Runs one compiled GEMM on IREE's runtime, for the `iree` backend (see iree_runner.cpp).

Requests and replies are lines on descriptor 3. Matrices travel as bytes over a second socket.
"""

import importlib
import itertools
import math
import mmap
import socket
import sys
import time
from typing import Any

try:  # The native module alone: its package imports NumPy, which costs every worker 0.3 s.
    from iree._runtime.libs import _runtime as rt
except ImportError:
    import iree.runtime as rt

ELEMENTS = {
    "f16": ("FLOAT_16", 2),
    "bf16": ("BFLOAT_16", 2),
    "f32": ("FLOAT_32", 4),
    "f64": ("FLOAT_64", 8),
    "i8": ("INT_8", 1),
    "i32": ("INT_32", 4),
}
HUGE_PAGE = 2 << 20
ALIGNMENT = 256


class Tensor:
    """The type of a matrix, from a text such as 128x64xf16."""

    def __init__(self, text: str) -> None:
        *sizes, dtype = text.split("x")
        element, element_bytes = ELEMENTS[dtype]
        self.shape = [int(size) for size in sizes]
        self.element = getattr(rt.HalElementType, element)
        self.bytes = math.prod(self.shape) * element_bytes


def host_memory(sizes: list[int]) -> list[memoryview]:
    """Aligned pieces on huge pages, like the other backends' operands."""
    starts = [0, *itertools.accumulate((size // ALIGNMENT + 2) * ALIGNMENT for size in sizes)]
    memory = mmap.mmap(-1, (starts[-1] // HUGE_PAGE + 2) * HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    try:
        memory.madvise(mmap.MADV_HUGEPAGE)
    except OSError:
        pass  # This kernel has none.
    return [memoryview(memory)[start:][:size] for start, size in zip(starts, sizes, strict=False)]


class Runner:
    def __init__(self, device: Any, in_place: bool, module: str, types: list[str]) -> None:
        self.device = device
        self.in_place = in_place and hasattr(device.allocator, "import_host_allocation")
        self.tensors = [Tensor(text) for text in types]
        instance = rt.VmInstance()
        program = rt.VmModule.mmap(instance, module)
        self.context = rt.VmContext(instance, [rt.create_hal_module(instance, device), program])
        self.function = program.lookup_function("main")
        self.host: list[memoryview] = []
        self.buffers: list[Any] = []

    def load(self, data: socket.socket, copies: int) -> None:
        if len(self.host) != 3 * copies:
            self.host = host_memory([tensor.bytes for tensor in self.tensors] * copies)
        for memory in self.host:
            while memory:
                memory = memory[data.recv_into(memory) or sys.exit() :]
        self.buffers = [self.to_device(memory) for memory in self.host]
        self.arguments = itertools.cycle(
            [self.argument_list(*self.buffers[3 * copy : 3 * copy + 3]) for copy in range(copies)]
        )

    def to_device(self, memory: memoryview) -> Any:
        allocator, usage = self.device.allocator, int(rt.BufferUsage.DEFAULT)
        local = int(rt.MemoryType.DEVICE_LOCAL)
        if self.in_place:
            mappable = usage | int(rt.BufferUsage.MAPPING)
            visible = local | int(rt.MemoryType.HOST_VISIBLE)
            return allocator.import_host_allocation(memory, visible, mappable)
        return allocator.allocate_buffer_copy(local, usage, self.device, memory)

    def argument_list(self, a: Any, b: Any, c: Any) -> Any:
        arguments = rt.VmVariantList(3)
        for buffer, tensor in zip((a, b), self.tensors[:2], strict=True):
            arguments.push_ref(rt.HalBufferView(buffer, tensor.shape, tensor.element))
        arguments.push_ref(c)
        return arguments

    def run(self, calls: int) -> float:
        # All is bound beforehand, so that Python adds one call of a native method.
        invoke, function, results = self.context.invoke, self.function, rt.VmVariantList(1)
        sequence = list(itertools.islice(self.arguments, calls))
        start = time.perf_counter()
        for arguments in sequence:
            invoke(function, arguments, results)
        return time.perf_counter() - start

    def fetch(self, data: socket.socket) -> None:
        for memory, buffer in zip(self.host, self.buffers, strict=True):
            data.sendall(memory if self.in_place else self.to_host(buffer, len(memory)))

    def to_host(self, buffer: Any, size: int) -> Any:
        staging = self.device.allocator.allocate_buffer(
            int(rt.MemoryType.HOST_LOCAL) | int(rt.MemoryType.DEVICE_VISIBLE),
            int(rt.BufferUsage.TRANSFER_TARGET) | int(rt.BufferUsage.MAPPING_SCOPED),
            size,
        )
        semaphore = self.device.create_semaphore(0)
        before, after = rt.HalFence.create_at(semaphore, 0), rt.HalFence.create_at(semaphore, 1)
        self.device.queue_copy(buffer, staging, wait_semaphores=before, signal_semaphores=after)
        after.wait()
        return staging.map().asarray([size], importlib.import_module("numpy").dtype("uint8"))


def main() -> None:
    uri, module, types, data_descriptor, *flags = sys.argv[1:]
    channel = socket.socket(fileno=3).makefile("rw")
    data = socket.socket(fileno=int(data_descriptor))
    rt.parse_flags(*flags)
    try:
        device = rt.get_cached_hal_driver(uri).create_device_by_uri(uri, ["caching"])
    except Exception as reason:  # Its type follows IREE's status code.
        print("absent", *str(reason).split(), file=channel, flush=True)
        return
    runner = Runner(device, uri.startswith("local"), module, types.split(","))
    print("ready", file=channel, flush=True)
    for line in channel:
        request, count = line.split()
        seconds = 0.0
        if request == "load":
            runner.load(data, int(count))
        elif request == "run":
            seconds = runner.run(int(count))
        else:
            runner.fetch(data)
        print(seconds, file=channel, flush=True)


if __name__ == "__main__":
    main()
