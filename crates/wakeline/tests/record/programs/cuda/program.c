// A CUDA program that does what its arguments say, one after the other.
#define _GNU_SOURCE
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

cudaError_t cudaProfilerStart(void), cudaProfilerStop(void);

static void launch(const char *name, uint64_t ns, unsigned blocks) {
    cudaLaunchKernel(name, (dim3){blocks, 3, 4}, (dim3){32, 5, 6}, (void *[]){&ns}, 1024, 0);
}

static void *launch_many(void *unused) {
    for (int count = 0; count < 3000; count++) launch("many", 100, 1);
    return 0;
}

static void everything(void) {
    CUdeviceptr address, managed;
    CUgraph graph;
    void *pinned;
    int device;
    cudaSetDevice(1);
    cudaGetDevice(&device);
    cuMemAlloc(&address, 4000000);
    cuMemAllocHost(&pinned, 77);
    cudaMemcpy((void *)address, &device, 1000000, cudaMemcpyHostToDevice);
    launch("_ZN6solver4axpyIfEEvPT_", 2000000, 2);
    launch("refused", 1, 0);
    cuLaunchKernel((CUfunction) "by_driver", 1, 1, 1, 1, 1, 1, 0, 0, (void *[]){&(uint64_t){50000}}, 0);
    cuStreamBeginCapture(0, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch("first_node", 30000, 1);
    launch("second_node", 40000, 1);
    cuStreamEndCapture(0, &graph);
    cuGraphLaunch((CUgraphExec)graph, 0);
    cudaDeviceSynchronize();
    cudaMemcpy(pinned, (void *)address, 2000000, cudaMemcpyDeviceToHost);
    cuMemcpyPeer(0, 0, address, 0, 3000000);
    cuMemsetD8(address, 0, 4000000);
    cuMemAllocManaged(&managed, 8192, CU_MEM_ATTACH_GLOBAL);
    cuMemFree(address);
}

static void *symbol(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle) fprintf(stderr, "%s\n", dlerror()), exit(1);
    return dlsym(handle, name);
}

// Until a function of the stand-in for CUPTI gives this.
static void await(const char *name, int wanted) {
    int (*ask)(void) = symbol("libcupti.so.13", name);
    for (int tries = 0; ask() != wanted; tries++, usleep(1000))
        if (tries > 60000) exit(2);
}

int main(int count, char **words) {
    setbuf(stdout, 0);
    for (char **word = words + 1; *word; word++) {
#define ON(name) else if (strcmp(*word, name) == 0)
        if (0) {}
        ON("everything") everything();
        ON("init") cudaSetDevice(0);
        ON("launch") launch(*++word, 1000, 1);
        ON("hang") launch("hangs", 1000000000000, 1);
        ON("read") { if (fread((char[9]){0}, 1, 9, popen("sleep 0.3", "r"))) exit(5); }
        ON("sync") cudaDeviceSynchronize();
        ON("start") cudaProfilerStart();
        ON("stop") cudaProfilerStop();
        ON("push") nvtxRangePushA(*++word);
        ON("pop") nvtxRangePop();
        ON("delivered") await("stand_in_holds_records", 0);
        ON("traced") await("stand_in_is_tracing", 1);
        ON("untraced") await("stand_in_is_tracing", 0);
        ON("call") ((void (*)(void))symbol(word[1], word[2]))(), word += 2;
        ON("load") symbol(*++word, "none");
        ON("kill") raise(SIGKILL);
        ON("alarm") alarm(1);
        ON("exit") exit(0);
        ON("control") {
            char *command;
            if (asprintf(&command, "\"$WAKELINE\" record --%s %d", *++word, getpid()) < 0 || system(command)) exit(3);
        }
        // The child goes on, and the parent skips to the next "exit".
        ON("fork") {
            int child = fork(), status;
            if (child && (wait(&status) < 0 || status)) exit(4);
            while (child && strcmp(*word, "exit")) word++;
        }
        ON("threads") {
            pthread_t threads[4];
            for (int at = 0; at < 4; at++) pthread_create(&threads[at], 0, launch_many, 0);
            for (int at = 0; at < 4; at++) pthread_join(threads[at], 0);
        }
        else abort();
    }
}
