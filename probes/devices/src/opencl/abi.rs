//! OpenCL's numbers, and the places of its functions in a loader's table.

layouts! {
    const LAYER_VERSION: usize = 0x4240, "CL_LAYER_API_VERSION";
    const VERSION_100: u32 = 100, "CL_LAYER_API_VERSION_100";
    const INVALID_VALUE: i32 = -30, "CL_INVALID_VALUE";
    const COMPLETE: i32 = 0, "CL_COMPLETE";
    const PROFILING: u64 = 2, "CL_QUEUE_PROFILING_ENABLE";
    const DEVICE_NAME: usize = 0x102B, "CL_DEVICE_NAME";
    const DEVICE_UUID: usize = 0x106A, "CL_DEVICE_UUID_KHR";
    const QUEUE_PROPERTIES: usize = 0x1093, "CL_QUEUE_PROPERTIES";
    const QUEUE_PROPERTY_LIST: usize = 0x1098, "CL_QUEUE_PROPERTIES_ARRAY";
    const ELEMENT_SIZE: usize = 0x1111, "CL_IMAGE_ELEMENT_SIZE";
    const KERNEL_NAME: usize = 0x1190, "CL_KERNEL_FUNCTION_NAME";
    const STATUS: usize = 0x11D3, "CL_EVENT_COMMAND_EXECUTION_STATUS";
    const QUEUED: usize = 0x1280, "CL_PROFILING_COMMAND_QUEUED";
    const START: usize = 0x1282, "CL_PROFILING_COMMAND_START";
    const END: usize = 0x1283, "CL_PROFILING_COMMAND_END";
}

/// Numbers in it are the places of arguments.
#[derive(Clone, Copy)]
pub enum Role {
    /// It returns a status.
    Plain,
    /// It returns something else.
    Makes,
    /// Work may have ended by the time it returns.
    Waits,
    MakesQueue,
    MakesQueueFromList,
    DescribesQueue,
    /// With its event.
    Starts(usize, Work),
}

#[derive(Clone, Copy)]
pub enum Work {
    Kernel,
    Task,
    /// With the kind of copy, as exports number it.
    Copy(u8, Size),
    Fill(Size),
}

#[derive(Clone, Copy)]
pub enum Size {
    Bytes(usize),
    Region(usize),
    /// A region, and the image whose pixels it counts.
    Pixels(usize, usize),
}

/// Hands `$then` each function with its place in the table, and its role. Those for sharing with
/// graphics are left out.
macro_rules! opencl_functions {
    ($then:ident) => {
        $then! {
            0 clGetPlatformIDs Plain; 1 clGetPlatformInfo Plain; 2 clGetDeviceIDs Plain;
            3 clGetDeviceInfo Plain; 4 clCreateContext Makes; 5 clCreateContextFromType Makes;
            6 clRetainContext Plain; 7 clReleaseContext Plain; 8 clGetContextInfo Plain;
            9 clCreateCommandQueue MakesQueue; 10 clRetainCommandQueue Plain;
            11 clReleaseCommandQueue Waits; 12 clGetCommandQueueInfo DescribesQueue;
            14 clCreateBuffer Makes; 15 clCreateImage2D Makes; 16 clCreateImage3D Makes;
            17 clRetainMemObject Plain; 18 clReleaseMemObject Plain;
            19 clGetSupportedImageFormats Plain; 20 clGetMemObjectInfo Plain;
            21 clGetImageInfo Plain; 22 clCreateSampler Makes; 23 clRetainSampler Plain;
            24 clReleaseSampler Plain; 25 clGetSamplerInfo Plain;
            26 clCreateProgramWithSource Makes; 27 clCreateProgramWithBinary Makes;
            28 clRetainProgram Plain; 29 clReleaseProgram Plain; 30 clBuildProgram Plain;
            32 clGetProgramInfo Plain; 33 clGetProgramBuildInfo Plain; 34 clCreateKernel Makes;
            35 clCreateKernelsInProgram Plain; 36 clRetainKernel Plain; 37 clReleaseKernel Plain;
            38 clSetKernelArg Plain; 39 clGetKernelInfo Plain; 40 clGetKernelWorkGroupInfo Plain;
            41 clWaitForEvents Waits; 42 clGetEventInfo Waits; 43 clRetainEvent Plain;
            44 clReleaseEvent Plain; 45 clGetEventProfilingInfo Plain; 46 clFlush Waits;
            47 clFinish Waits;
            48 clEnqueueReadBuffer Starts(8, Copy(2, Bytes(4)));
            49 clEnqueueWriteBuffer Starts(8, Copy(1, Bytes(4)));
            50 clEnqueueCopyBuffer Starts(8, Copy(8, Bytes(5)));
            51 clEnqueueReadImage Starts(10, Copy(4, Pixels(4, 1)));
            52 clEnqueueWriteImage Starts(10, Copy(3, Pixels(4, 1)));
            53 clEnqueueCopyImage Starts(8, Copy(5, Pixels(5, 1)));
            54 clEnqueueCopyImageToBuffer Starts(8, Copy(6, Pixels(4, 1)));
            55 clEnqueueCopyBufferToImage Starts(8, Copy(7, Pixels(5, 2)));
            56 clEnqueueMapBuffer Makes; 57 clEnqueueMapImage Makes;
            58 clEnqueueUnmapMemObject Plain;
            59 clEnqueueNDRangeKernel Starts(8, Kernel); 60 clEnqueueTask Starts(4, Task);
            61 clEnqueueNativeKernel Plain; 62 clEnqueueMarker Plain;
            63 clEnqueueWaitForEvents Plain; 64 clEnqueueBarrier Plain;
            81 clSetEventCallback Plain; 82 clCreateSubBuffer Makes;
            83 clSetMemObjectDestructorCallback Plain; 84 clCreateUserEvent Makes;
            85 clSetUserEventStatus Plain;
            86 clEnqueueReadBufferRect Starts(13, Copy(2, Region(5)));
            87 clEnqueueWriteBufferRect Starts(13, Copy(1, Region(5)));
            88 clEnqueueCopyBufferRect Starts(12, Copy(8, Region(5)));
            93 clCreateSubDevices Plain; 94 clRetainDevice Plain; 95 clReleaseDevice Plain;
            96 clCreateImage Makes; 97 clCreateProgramWithBuiltInKernels Makes;
            98 clCompileProgram Plain; 99 clLinkProgram Makes; 101 clGetKernelArgInfo Plain;
            102 clEnqueueFillBuffer Starts(8, Fill(Bytes(5)));
            103 clEnqueueFillImage Starts(7, Fill(Pixels(4, 1)));
            104 clEnqueueMigrateMemObjects Plain; 105 clEnqueueMarkerWithWaitList Plain;
            106 clEnqueueBarrierWithWaitList Plain;
            123 clCreateCommandQueueWithProperties MakesQueueFromList; 124 clCreatePipe Makes;
            126 clSVMAlloc Makes; 127 clSVMFree Makes; 128 clEnqueueSVMFree Plain;
            129 clEnqueueSVMMemcpy Starts(7, Copy(0, Bytes(4)));
            130 clEnqueueSVMMemFill Starts(7, Fill(Bytes(4)));
            131 clEnqueueSVMMap Waits; 132 clEnqueueSVMUnmap Plain;
            133 clCreateSamplerWithProperties Makes; 134 clSetKernelArgSVMPointer Plain;
            135 clSetKernelExecInfo Plain; 137 clCloneKernel Makes;
            138 clCreateProgramWithIL Makes; 139 clEnqueueSVMMigrateMem Plain;
            146 clCreateBufferWithProperties Makes; 147 clCreateImageWithProperties Makes;
        }
    };
}
pub(crate) use opencl_functions;

macro_rules! places {
    ($($place:literal $name:ident $role:expr;)*) => {
        $(#[allow(non_upper_case_globals, dead_code)] pub const $name: usize = $place;)*
    };
}
opencl_functions!(places);
