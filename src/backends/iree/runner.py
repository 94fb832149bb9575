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
    "f8E4M3FN": ("FLOAT_8_E4M3_FN", 1),
    "f8E5M2": ("FLOAT_8_E5M2", 1),
    "f8E4M3FNUZ": ("FLOAT_8_E4M3_FNUZ", 1),
    "f8E5M2FNUZ": ("FLOAT_8_E5M2_FNUZ", 1),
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
    def __init__(
        self, device: Any, in_place: bool, module: str, types: list[str], inputs: str
    ) -> None:
        """`inputs` names the operands that the function takes. A missing a or b is a parameter."""
        self.device = device
        self.in_place = in_place and hasattr(device.allocator, "import_host_allocation")
        self.tensors = [Tensor(text) for text in types]
        self.inputs = ["abc".index(letter) for letter in inputs]
        self.constant = next((operand for operand in (0, 1) if operand not in self.inputs), None)
        self.instance = rt.VmInstance()
        self.program = rt.VmModule.mmap(self.instance, module)
        self.hal = rt.create_hal_module(self.instance, device)
        self.function = self.program.lookup_function("main")
        self.contexts = [self.new_context()] if self.constant is None else []
        self.host: list[list[memoryview]] = [[], [], []]
        self.buffers: list[list[Any]] = []
        self.calls: Any = None

    def new_context(self, weights: Any = None) -> Any:
        """Loads the module, whose initialiser packs the weights."""
        modules = [self.hal, self.program]
        if weights is not None:
            index = rt.ParameterIndex()
            index.add_buffer("weights", weights)
            provider = index.create_provider(scope="gemm")
            modules.insert(0, rt.create_io_parameters_module(self.instance, provider))
        return rt.VmContext(self.instance, modules)

    def load(self, data: socket.socket, weights_changed: bool, places: list[int]) -> None:
        """`places` has three numbers for each copy: which A, B and C it uses."""
        for operand, tensor in enumerate(self.tensors):
            count = max(places[operand::3]) + 1
            if len(self.host[operand]) != count:
                self.host[operand] = host_memory([tensor.bytes] * count)
            for memory in self.host[operand]:
                while memory:
                    memory = memory[data.recv_into(memory) or sys.exit() :]
        self.buffers = [[self.to_device(memory) for memory in copies] for copies in self.host]
        if self.constant is not None and weights_changed:
            self.calls = None  # First, to make room.
            self.contexts.clear()
            self.contexts = [self.new_context(weights) for weights in self.host[self.constant]]
        self.calls = itertools.cycle(
            [self.bind(places[first : first + 3]) for first in range(0, len(places), 3)]
        )

    def to_device(self, memory: memoryview) -> Any:
        allocator, usage = self.device.allocator, int(rt.BufferUsage.DEFAULT)
        local = int(rt.MemoryType.DEVICE_LOCAL)
        if self.in_place:
            mappable = usage | int(rt.BufferUsage.MAPPING)
            visible = local | int(rt.MemoryType.HOST_VISIBLE)
            return allocator.import_host_allocation(memory, visible, mappable)
        return allocator.allocate_buffer_copy(local, usage, self.device, memory)

    def bind(self, places: list[int]) -> tuple[Any, Any]:
        arguments = rt.VmVariantList(len(self.inputs) + 1)
        for operand in self.inputs:
            tensor, buffer = self.tensors[operand], self.buffers[operand][places[operand]]
            arguments.push_ref(rt.HalBufferView(buffer, tensor.shape, tensor.element))
        arguments.push_ref(self.buffers[2][places[2]])
        context = self.contexts[0 if self.constant is None else places[self.constant]]
        return context.invoke, arguments

    def run(self, calls: int) -> float:
        # All is bound beforehand, so that Python adds one call of a native method.
        function, results = self.function, rt.VmVariantList(1)
        sequence = list(itertools.islice(self.calls, calls))
        start = time.perf_counter()
        for invoke, arguments in sequence:
            invoke(function, arguments, results)
        return time.perf_counter() - start

    def fetch(self, data: socket.socket) -> None:
        for copies, buffers in zip(self.host, self.buffers, strict=True):
            for memory, buffer in zip(copies, buffers, strict=True):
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
    uri, module, types, inputs, data_descriptor, *flags = sys.argv[1:]
    channel = socket.socket(fileno=3).makefile("rw")
    data = socket.socket(fileno=int(data_descriptor))
    rt.parse_flags(*flags)
    try:
        device = rt.get_cached_hal_driver(uri).create_device_by_uri(uri, ["caching"])
    except Exception as reason:  # Its type follows IREE's status code.
        print("absent", *str(reason).split(), file=channel, flush=True)
        return
    runner = Runner(device, uri.startswith("local"), module, types.split(","), inputs)
    print("ready", file=channel, flush=True)
    for line in channel:
        request, *words = line.split()
        numbers = [int(word) for word in words]
        seconds = 0.0
        if request == "load":
            runner.load(data, numbers[0] != 0, numbers[1:])
        elif request == "run":
            seconds = runner.run(numbers[0])
        else:
            runner.fetch(data)
        print(seconds, file=channel, flush=True)


if __name__ == "__main__":
    main()
