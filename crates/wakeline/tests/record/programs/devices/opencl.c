// Moves data and runs kernels in two queues, and prints all that a layer could have changed. With
// an argument, it is killed while a kernel waits.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>

static const char *SOURCE = "kernel void twice(global int *all) { all[get_global_id(0) + 64 * get_global_id(1)] *= 2; }";

static void show(cl_command_queue queue) {
    cl_command_queue_properties bits;
    cl_queue_properties list[8] = {0};
    size_t size = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, 0);
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("queue %ld, %zu: %ld %ld\n", bits, size, list[0], list[1]);
}

int main(int count, char **words) {
    cl_platform_id platform;
    cl_device_id device;
    cl_event event;
    cl_ulong start, end;
    int numbers[256], three = 3;
    clGetPlatformIDs(1, &platform, 0);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0)) return 1;
    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_command_queue plain = clCreateCommandQueue(context, device, 0, 0),
        timed = clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, 0),
        listed = clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0}, 0),
        bare = clCreateCommandQueueWithProperties(context, device, 0, 0);
    show(plain), show(timed), show(listed), show(bare);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, 0, 0);
    if (clBuildProgram(program, 0, 0, 0, 0, 0)) return 2;
    cl_kernel kernel = clCreateKernel(program, "twice", 0);
    cl_mem first = clCreateBuffer(context, 0, 1024, 0, 0), second = clCreateBuffer(context, 0, 1024, 0, 0);
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 8}, 0, 0);
    size_t global[] = {64, 4}, local[] = {16, 2}, origin[3] = {0};
    clSetKernelArg(kernel, 0, sizeof first, &first);

    for (int at = 0; at < 256; at++) numbers[at] = at;
    clEnqueueWriteBuffer(plain, first, CL_FALSE, 0, 1024, numbers, 0, 0, 0);
    clEnqueueFillBuffer(plain, first, &three, 4, 0, 64, 0, 0, 0);
    clEnqueueNDRangeKernel(plain, kernel, 2, 0, global, local, 0, 0, 0);
    printf("refused with %d\n", clEnqueueNDRangeKernel(plain, kernel, 9, 0, global, local, 0, 0, 0));
    clFinish(plain);
    clEnqueueNDRangeKernel(timed, kernel, 2, 0, global, local, 0, 0, &event);
    clWaitForEvents(1, &event);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, 0);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, 0);
    fprintf(stderr, "took %ld ns\n", end - start);
    clReleaseEvent(event);
    clEnqueueCopyBuffer(bare, first, second, 0, 0, 512, 0, 0, 0);
    clEnqueueCopyBufferToImage(bare, second, image, 0, origin, (size_t[]){8, 4, 1}, 0, 0, 0);
    clEnqueueReadBufferRect(bare, second, CL_TRUE, origin, origin, (size_t[]){128, 2, 1}, 0, 0, 0, 0, numbers, 0, 0, 0);
    printf("%d %d %d\n", numbers[0], numbers[63], numbers[64]);
    if (count > 1) {
        event = clCreateUserEvent(context, 0);
        clEnqueueNDRangeKernel(plain, kernel, 2, 0, global, local, 1, &event, 0);
        raise(SIGKILL);
    }
}
