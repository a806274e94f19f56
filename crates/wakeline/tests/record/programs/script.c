// Does what its arguments say, one after the other.
#define _GNU_SOURCE
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signals;

static void count_signal(int number) {
    (void)number;
    signals++;
}


static void *pairs(void *count) {
    for (long number = 0; number < (long)count; number++) {
        char name[32];
        sprintf(name, "pair %ld", number % 1000);
        nvtxRangePushA(name);
        nvtxRangePushA("inner");
        nvtxRangePop();
        nvtxRangePop();
    }
    return NULL;
}

static void touch(const char *path) { fclose(fopen(path, "w")); }

int main(int count, char **words) {
    for (int at = 1; at < count; at++) {
        char *word = words[at], *text = strchr(word, '=') ? strchr(word, '=') + 1 : "";
        long number = atol(text);
#define IS(name) (strncmp(word, name, strlen(name)) == 0)
        if (IS("push=")) nvtxRangePushA(text);
        else if (IS("pop")) nvtxRangePop();
        else if (IS("start=")) nvtxRangeStartA(text);
        else if (IS("mark=")) nvtxMarkA(text);
        else if (IS("sleep=")) for (long left = number; left > 0; left--) usleep(1000);
        else if (IS("pairs=")) pairs((void *)number);
        else if (IS("threads=")) {
            for (long left = number; left > 0; left--) {
                pthread_t thread;
                pthread_create(&thread, NULL, pairs, (void *)1);
                pthread_join(thread, NULL);
            }
        } else if (IS("steps=")) {
            for (long step = 0; step < number; step++) {
                char name[32];
                sprintf(name, "step %ld", step);
                nvtxRangePushA(name);
                nvtxMarkA("in a step");
                nvtxRangePop();
                nvtxMarkA("between");
            }
        } else if (IS("ticks")) {
            for (long tick = 0;; tick++, usleep(5000)) {
                char name[32];
                sprintf(name, "%ld", tick);
                nvtxMarkA(name);
            }
        } else if (IS("touch=")) touch(text);
        else if (IS("await=")) while (access(text, F_OK) != 0) usleep(1000);
        else if (IS("catch=")) signal(number, count_signal);
        else if (IS("caught")) while (!signals) usleep(1000);
        else if (IS("tell")) printf("%d signals\n", signals), fflush(stdout);
        else if (IS("segfault")) *(volatile int *)NULL = 0;
        else if (IS("abort")) abort();
        else if (IS("raise=")) raise(number);
        else if (IS("exit=")) _exit(number);
        else if (IS("clearenv")) clearenv();
        else if (IS("closeall")) close_range(3, ~0u, 0);
        // The child does the next so many words, and the parent those after them.
        else if (IS("fork=")) {
            if (fork() == 0) count = at + 1 + number;
            else wait(NULL), at += number;
        } else if (IS("exec")) {
            words[at] = words[0];
            char *none[] = {NULL};
            if (IS("execv")) execv(words[0], words + at);
            if (IS("execle")) execle(words[0], "a", "mark=1", "mark=2", "mark=3", "mark=4", "mark=5", "mark=6", NULL, none);
            if (IS("execl")) printf("%d\n", execl("/no/such", "a", "b", "c", "d", "e", "f", NULL));
        } else if (IS("spawn=")) {
            char *child[] = {words[0], text, NULL}, *other[] = {"LD_PRELOAD=libm.so.6", NULL};
            posix_spawn(NULL, words[0], NULL, NULL, child, other);
            wait(NULL);
        } else return 99;
    }
}
