// A little of all that `record` does differently on another glibc or CPU. `dist/trial.rs` knows
// what it must find.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) void inner(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int turn = 0; turn < 100000; turn++) {}
}

__attribute__((noinline)) void outer(void) {
    nvtxRangePushA("step");
    inner();
    nvtxRangePop();
}

static void note(void *flag) { *(int *)flag = 1; }

// With -fexceptions, the handler runs only if the probe's frames can be unwound.
static void *wait_forever(void *flag) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(note, flag);
    for (;;) pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(0);
    return NULL;
}

static void threads(void) {
    int was_unwound = 0, members = 0;
    pthread_t thread;
    assert(pthread_create(&thread, NULL, wait_forever, &was_unwound) == 0);
    usleep(20000);
    assert(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0 && was_unwound);
#pragma omp parallel num_threads(2) reduction(+ : members)
    members++;
    assert(members == 2);
}

static void files(void) {
    struct stat about;
    int file = open("written", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert(write(file, "12345", 5) == 5 && close(file) == 0);
    assert(stat("written", &about) == 0 && about.st_size == 5);
}

// Some of the arguments travel on the stack, and the probe must put its variables back.
static void child(const char *program) {
    int status;
    assert(execl("/no/such", "0", "1", "2", "3", "4", "5", "6", "7", "8", NULL) == -1);
    if (fork() == 0) {
        execle(program, "0", "1", "2", "3", "4", "5", "6", "7", "8", NULL, (char *[]){NULL});
        _exit(1);
    }
    assert(wait(&status) > 0 && status == 0);
}

int main(int count, char **words) {
    if (count > 1) {
        for (int index = 0; index < count; index++) assert(words[index][0] == '0' + index);
        nvtxMarkA("child");
        return count != 9;
    }
    // QEMU maps code as data until it is told otherwise, and samples there would have no names.
    extern char __executable_start[], etext[];
    assert(mprotect(__executable_start, etext - __executable_start, PROT_READ | PROT_EXEC) == 0);
    for (int step = 0; step < 3; step++) outer();
    child(words[0]);
    threads();
    files();
    printf("glibc %s, pages of %ld KiB\n", gnu_get_libc_version(), sysconf(_SC_PAGESIZE) >> 10);
}
