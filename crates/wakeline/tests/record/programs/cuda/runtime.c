// Stands in for libcudart, whose calls are made of the driver's.
#include <cuda_runtime_api.h>
#include <cupti.h>

#include "stand_in.h"

#define RUNTIME(name, version, ...) \
    start_driver(); \
    TRACED(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name##_##version, #name, #name "_" #version, __VA_ARGS__)

CUresult cuProfilerStart(void), cuProfilerStop(void);

static void start_driver(void) {
    if (!stand_in_has_started) cuInit(0);
}

cudaError_t cudaSetDevice(int device) {
    CUcontext context;
    RUNTIME(cudaSetDevice, v3020, cuDevicePrimaryCtxRetain(&context, device), cuCtxSetCurrent(context));
}
cudaError_t cudaGetDevice(int *device) { RUNTIME(cudaGetDevice, v3020, cuCtxGetDevice(device)); }
cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **parameters, size_t shared, cudaStream_t stream) {
    RUNTIME(cudaLaunchKernel, v7000,
            cuLaunchKernel((CUfunction)function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, parameters, 0));
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    RUNTIME(cudaMemcpy, v3020, kind == cudaMemcpyHostToDevice ? cuMemcpyHtoD((CUdeviceptr)to, from, bytes)
                                                              : cuMemcpyDtoH(to, (CUdeviceptr)from, bytes));
}
cudaError_t cudaDeviceSynchronize(void) { RUNTIME(cudaDeviceSynchronize, v3020, cuCtxSynchronize()); }
cudaError_t cudaProfilerStart(void) { RUNTIME(cudaProfilerStart, v4000, cuProfilerStart()); }
cudaError_t cudaProfilerStop(void) { RUNTIME(cudaProfilerStop, v4000, cuProfilerStop()); }
