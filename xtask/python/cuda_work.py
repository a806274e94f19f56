"""Runs copies and kernels of known lengths, and prints what CUDA's events say about them.

It needs only the driver. Given a file's name, it runs under PyTorch's profiler, which writes there.
"""

import ctypes
import json
import sys
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p

PTX = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 length) {
    .reg .u64 end, now;
    .reg .pred goes_on;
    ld.param.u64 end, [length];
    mov.u64 now, %globaltimer;
    add.u64 end, end, now;
again:
    mov.u64 now, %globaltimer;
    setp.lt.u64 goes_on, now, end;
    @goes_on bra again;
    ret;
}
"""
BYTES = 64_000_000
# The first keeps the GPU busy while the rest is queued, so that no event waits for the host.
MILLISECONDS = [400, 1, 2, 5, 10, 20, 50]

driver = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    if result := getattr(driver, name)(*arguments):
        sys.exit(f"{name} failed with {result}")


def record_event() -> c_void_p:
    event = c_void_p()
    call("cuEventCreate", byref(event), 0)
    call("cuEventRecord", event, None)
    return event


def elapsed_ns(start: c_void_p, end: c_void_p) -> float:
    milliseconds = c_float()
    call("cuEventElapsedTime", byref(milliseconds), start, end)
    return milliseconds.value * 1e6


def work() -> dict[str, object]:
    device, context, module, spin = c_int(), c_void_p(), c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", byref(device), 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), PTX)
    call("cuModuleGetFunction", byref(spin), module, b"spin")

    there, here, size = c_uint64(), c_void_p(), c_size_t(BYTES)
    call("cuMemAlloc_v2", byref(there), size)
    call("cuMemAllocHost_v2", byref(here), size)
    call("cuMemcpyHtoD_v2", there, here, size)
    call("cuMemsetD8_v2", there, 0, size)
    call("cuMemcpyDtoH_v2", here, there, size)

    events = []
    for blocks, milliseconds in enumerate(MILLISECONDS, 1):
        length = c_uint64(milliseconds * 1_000_000)
        parameters = (c_void_p * 1)(ctypes.addressof(length))
        call("cuLaunchKernel", spin, blocks, 1, 1, 32, 1, 1, 0, None, parameters, None)
        events.append(record_event())
    call("cuCtxSynchronize")
    ends = [elapsed_ns(events[0], event) for event in events]
    return {"transfers": 3, "bytes": BYTES, "kernel_ends_ns": ends}


def main() -> None:
    if len(sys.argv) == 1:
        print(json.dumps(work()))
        return
    from torch import cuda, profiler

    cuda.init()
    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
        work()
    profile.export_chrome_trace(sys.argv[1])


main()
