//! Sleeps, polls, and waits for signals, children and connections.

use crate::call::wrappers;

// MPI libraries poll without a timeout millions of times.
wrappers! { _:
    () |call| call.timed() => pause;
    (a) |call| call.timed() => sleep usleep sigsuspend wait system;
    (a, b) |call| call.timed() => nanosleep thrd_sleep sigwait sigwaitinfo flock;
    (a, b, c) |call| call.timed() => sigtimedwait waitpid wait3 connect accept semop lockf lockf64
        ioctl msync;
    (a, b, c, d) |call| call.timed() => clock_nanosleep waitid wait4 accept4 ppoll semtimedop
        getaddrinfo;
    (a, b, c, d, e) |call| call.timed() => select __ppoll_chk;
    (a, b, c, d, e, f) |call| call.timed() => pselect;
    (a, b, timeout) |call| call.timed_unless(timeout as i32 == 0) => poll;
    (a, b, timeout, d) |call| call.timed_unless(timeout as i32 == 0) => __poll_chk;
    (a, b, c, timeout) |call| call.timed_unless(timeout as i32 == 0) => epoll_wait;
    (a, b, c, timeout, e) |call| call.timed_unless(timeout as i32 == 0) => epoll_pwait;
}
