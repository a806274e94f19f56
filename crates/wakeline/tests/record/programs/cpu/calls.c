// Makes known calls, as its arguments say. It is built with -finstrument-functions.
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile int sink;
static jmp_buf back;

static void leaf(void) { sink++; }
static void branch(void) { leaf(), leaf(), leaf(); }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static void *worker(void *same) { return branch(), same; }
static void tiny(void) { sink++; }
static void slow(void) { for (int step = 0; step < 20000; step++) sink++; }
__attribute__((noinline)) static void jump(void) { longjmp(back, 1); }
__attribute__((noinline)) static void attempt(void) { jump(); }
static void nap(void) { usleep(2000); }
static void wait_for_ever(void) { close(mkstemp(strdup("readyXXXXXX"))), pause(); }
static void crash(void) { raise(SIGSEGV); }

static void touch(int pages) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    volatile char *memory = (char *)mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, flags, -1, 0);
    for (int page = 0; page < pages; page++) memory[page * 4096] = 1;
}

// Puts a pipe under every descriptor that the probe may have had.
static int take_descriptors(void) {
    int ends[2];
    char byte;
    if (pipe(ends) || write(ends[1], "x", 1) != 1) return 1;
    for (int file = 20; file < 300; file++) dup2(ends[0], file);
    leaf(), close(ends[1]);
    return read(256, &byte, 1) != 1;
}

#ifdef LIBRARY
void LIBRARY(void) { leaf(); }
void entry(void) { LIBRARY(); }
#endif

int main(int count, char **words) {
    for (volatile int at = 1; at < count; at++) {
#define IS(name) (strcmp(words[at], name) == 0)
        pthread_t thread;
        if (IS("tree")) branch(), branch(), sink = fibonacci(4);
        else if (IS("thread")) pthread_create(&thread, NULL, worker, NULL), pthread_join(thread, NULL);
        else if (IS("tiny")) for (int call = 0; call < 300000; call++) tiny();
        else if (IS("slow")) for (int call = 0; call < 10500; call++) slow();
        else if (IS("jump")) { if (!setjmp(back)) attempt(); }
        else if (IS("naps")) for (int call = 0; call < 300; call++) nap();
        else if (IS("touch")) touch(200);
        else if (IS("descriptors")) { if (take_descriptors()) return 1; }
        else if (IS("wait")) wait_for_ever();
        else if (IS("crash")) crash();
        else {
            void *library = dlopen(words[at], RTLD_NOW);
            ((void (*)(void))dlsym(library, "entry"))(), dlclose(library);
        }
    }
}
