// Waits in the ways that a wrapper could break. Its argument names one.
#include <atomic>
#include <cassert>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <dlfcn.h>
#include <pthread.h>
#include <string>
#include <sys/prctl.h>
#include <sys/time.h>
#include <thread>
#include <unistd.h>
#include <vector>

#ifdef OLD_CONDITIONS
#define OLD(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5");
OLD(pthread_cond_init) OLD(pthread_cond_wait) OLD(pthread_cond_signal) OLD(pthread_cond_destroy)
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static std::atomic<int> count, tid;

#ifdef OWN_MALLOC
static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static void lock_heap() { pthread_mutex_lock(&heap); }
static void unlock_heap() { pthread_mutex_unlock(&heap); }
static int forks_safely = pthread_atfork(lock_heap, unlock_heap, unlock_heap);
#define LOCKED(name, parameters, arguments) \
    extern "C" void *__libc_##name parameters; \
    extern "C" void *name parameters { \
        void *memory = (lock_heap(), __libc_##name arguments); \
        return unlock_heap(), memory; \
    }
LOCKED(malloc, (size_t size), (size)) LOCKED(calloc, (size_t count, size_t size), (count, size))
#endif

struct Counted {
    ~Counted() { count++; }
};

static void until_blocked() {
    for (char state = 0; state != 'S'; sched_yield()) {
        FILE *file = fopen(("/proc/self/task/" + std::to_string(tid) + "/stat").c_str(), "r");
        if (file) assert(fscanf(file, "%*d %*s %c", &state) == 1), fclose(file);
    }
}

static void locks() {
    for (int round = 0; round < 100000; round++) pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
    pthread_mutex_lock(&mutex);
    std::thread waiter([] { tid = gettid(), pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex); });
    until_blocked();
    pthread_setname_np(waiter.native_handle(), "waiter"), prctl(PR_SET_NAME, "holder");
    usleep(20000), pthread_mutex_unlock(&mutex), waiter.join();
}

static void special() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes), pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&mutex, &attributes);
    assert(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_lock(&mutex) == EDEADLK);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST), pthread_mutex_init(&mutex, &attributes);
    std::thread([] { pthread_mutex_lock(&mutex); }).join();
    assert(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_unlock(&mutex) == 0);
    assert(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
    assert(!dlopen("/absent.so", RTLD_NOW) && usleep(1) == 0 && dlerror());
}

static void conditions() {
    static pthread_cond_t condition;
    pthread_cond_init(&condition, nullptr);
    std::thread waiter([] {
        pthread_mutex_lock(&mutex), tid = gettid();
        while (!count) pthread_cond_wait(&condition, &mutex);
        pthread_mutex_unlock(&mutex);
    });
    until_blocked(), count = 1, pthread_cond_signal(&condition), waiter.join();
    pthread_cond_destroy(&condition);
}

static void unwinding() {
    pthread_t thread;
    void *result;
    pthread_create(&thread, nullptr, [](void *) -> void * { Counted one; return tid = gettid(), sleep(100), nullptr; }, nullptr);
    until_blocked(), pthread_cancel(thread), pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED && count == 1);
    pthread_create(&thread, nullptr, [](void *) -> void * { Counted one; pthread_exit(&count); }, nullptr);
    assert(pthread_join(thread, &result) == 0 && result == &count && count == 2);

    cookie_io_functions_t functions{[](void *, char *, size_t) -> ssize_t { throw 7; }};
    try {
        char byte;
        assert(fread_unlocked(&byte, 1, 100 - count * 49 - 1, fopencookie(nullptr, "r", functions)) > 9);
    } catch (int) {
    }
    usleep(1000);
}

static void handlers() {
    signal(SIGALRM, [](int) { usleep(1), count++; });
    itimerval often{{0, 500}, {0, 500}};
    setitimer(ITIMER_REAL, &often, nullptr);
    while (count < 100) assert(access("/", F_OK) == 0);
    assert(pause() < 0 && errno == EINTR);
    signal(SIGALRM, SIG_IGN);
}

static void allocations() {
    std::vector<std::thread> threads;
    for (int index = 0; index < 8; index++)
        threads.emplace_back([] {
            for (int size = 1; size < 5000; size++) count += std::string(size * 20, 'x').size() > 0;
        });
    if (fork() == 0) _exit(std::string(100000, 'x').empty());
    for (auto &thread : threads) thread.join();
    assert(count == 8 * 4999);
}

static void killed() {
    pthread_mutex_lock(&mutex);
    std::thread([] { tid = gettid(), pthread_mutex_lock(&mutex); }).detach();
    until_blocked(), raise(SIGKILL);
}

int main(int, char **words) {
#define CASE(name) if (words[1] == std::string(#name)) name(), puts("done");
    CASE(locks) CASE(special) CASE(conditions) CASE(unwinding) CASE(handlers) CASE(allocations) CASE(killed)
}
