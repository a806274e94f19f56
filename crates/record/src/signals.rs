//! Passes signals on to the program, each once.
//!
//! A terminal, Slurm and `kill -- -PGID` signal every process, and the program then needs nothing
//! from us. A signal does not say who else got it. So a witness, an idle child in our process group,
//! is asked whether it got the same one.
#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::os::unix::thread::JoinHandleExt;
use std::process::{Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use libc::{c_int, sigset_t};
use wakeline_pool::Pool;

macro_rules! names {
    ($($signal:ident)*) => { [$((libc::$signal, stringify!($signal))),*] };
}

const PASSED: [(c_int, &str); 10] =
    names!(SIGHUP SIGINT SIGQUIT SIGTERM SIGUSR1 SIGUSR2 SIGALRM SIGXCPU SIGURG SIGPWR);
const OTHERS: [(c_int, &str); 10] =
    names!(SIGKILL SIGSEGV SIGABRT SIGBUS SIGFPE SIGILL SIGPIPE SIGTRAP SIGSYS SIGXFSZ);
/// Under `--ring`, this one is for us when it is sent to us alone.
const SAVE: c_int = libc::SIGUSR2;
/// Slurm signals a job's processes one after the other.
const WITNESS_PATIENCE_NS: i64 = 100_000_000;

pub fn signal_name(signal: c_int) -> String {
    let known = PASSED.iter().chain(&OTHERS).find(|&&(number, _)| number == signal);
    known.map_or_else(|| format!("signal {signal}"), |&(_, name)| name.into())
}

pub fn signal_number(name: &str) -> Option<c_int> {
    let is_named =
        |known: &str| [known, &known[3..]].iter().any(|known| known.eq_ignore_ascii_case(name));
    let known = PASSED.iter().chain(&OTHERS).find(|(_, known)| is_named(known));
    known
        .map(|&(number, _)| number)
        .or_else(|| name.parse().ok().filter(|number| (1..=64).contains(number)))
}

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    // SAFETY: all zero is the empty set.
    let mut set = unsafe { zeroed() };
    // SAFETY: the pointer is valid.
    signals.into_iter().for_each(|signal| _ = unsafe { libc::sigaddset(&mut set, signal) });
    set
}

fn awaited() -> impl Iterator<Item = c_int> {
    PASSED
        .map(|(signal, _)| signal)
        .into_iter()
        .chain(libc::SIGRTMIN()..=libc::SIGRTMAX())
        .chain([libc::SIGCHLD])
}

/// While it lives, the signals are blocked in this thread and in those that it starts.
pub struct Signals {
    mask_before: sigset_t,
    on_child_before: libc::sighandler_t,
    witness: Option<UnixStream>,
    witness_pid: Option<i32>,
    thread: Option<JoinHandle<()>>,
    is_over: Arc<AtomicBool>,
}

impl Signals {
    /// To be called while this is the only thread.
    pub fn block() -> Self {
        // SAFETY: the pointers are valid.
        let (mask_before, on_child_before) = unsafe {
            let mut before = zeroed();
            // Blocked, SIGXFSZ makes a write past `ulimit -f` fail like one to a full disk.
            libc::pthread_sigmask(
                libc::SIG_BLOCK,
                &set_of(awaited().chain([libc::SIGXFSZ])),
                &mut before,
            );
            // If it is ignored, the program's exit status is thrown away.
            (before, libc::signal(libc::SIGCHLD, libc::SIG_DFL))
        };
        let (witness, witness_pid) = start_witness().ok().unzip();
        Self {
            mask_before,
            on_child_before,
            witness,
            witness_pid,
            thread: None,
            is_over: Arc::default(),
        }
    }

    /// Lets the program begin with the signals as we found them.
    pub fn restore_in(&self, command: &mut Command) {
        let (mask, on_child) = (self.mask_before, self.on_child_before);
        // SAFETY: both calls are allowed after `fork`.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGCHLD, on_child);
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
                Ok(())
            })
        };
    }

    /// `program` must not be reaped before this is dropped, so that its pid stays its own.
    pub fn pass_to(&mut self, program: u32, pool: Pool, has_ring: bool) -> io::Result<()> {
        let (mut witness, is_over, set) =
            (self.witness.take(), self.is_over.clone(), set_of(awaited()));
        let mut pass = move |signal: c_int| {
            let mut was_seen = [0];
            _ = witness.as_mut().map(|witness| {
                witness.write_all(&[signal as u8]).and_then(|()| witness.read(&mut was_seen))
            });
            // SAFETY: these take no pointers.
            unsafe {
                let has_got_it =
                    was_seen == [1] && libc::getpgid(program as i32) == libc::getpgrp();
                let is_ours = has_ring && signal == SAVE && was_seen == [0];
                if !has_got_it && !is_ours {
                    libc::kill(program as i32, signal);
                }
            }
        };
        self.thread = Some(thread::Builder::new().spawn(move || {
            while !is_over.load(Relaxed) {
                // SAFETY: the pointer is valid.
                let signal = unsafe { libc::sigwaitinfo(&set, null_mut()) };
                let is_news = signal > 0 && signal != libc::SIGCHLD;
                // SIGKILL may follow soon.
                pool.header().saves.fetch_add(is_news.into(), Relaxed);
                pool.ring();
                is_news.then(|| pass(signal));
            }
        })?);
        Ok(())
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
        // SAFETY: the thread has not been joined, and the pointers are valid.
        unsafe {
            if let Some(thread) = self.thread.take() {
                libc::pthread_kill(thread.as_pthread_t(), libc::SIGCHLD);
                _ = thread.join();
            }
            if let Some(pid) = self.witness_pid {
                libc::kill(pid, libc::SIGKILL);
                libc::waitpid(pid, null_mut(), 0);
            }
            // What is still pending was meant for the program.
            let (set, at_once) = (set_of(awaited().chain([libc::SIGXFSZ])), zeroed());
            while libc::sigtimedwait(&set, null_mut(), &at_once) > 0 {}
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask_before, null_mut());
        }
    }
}

/// It answers a signal's number with whether it has got that signal, and ends when we do.
fn start_witness() -> io::Result<(UnixStream, i32)> {
    let (ours, theirs) = UnixStream::pair()?;
    // SAFETY: the child makes system calls alone, and never returns.
    unsafe {
        match libc::fork() {
            0 => {
                libc::prctl(libc::PR_SET_NAME, c"signal-witness");
                // Whoever reads the program's output must not wait for us.
                [0, 1, 2, ours.as_raw_fd()].into_iter().for_each(|file| _ = libc::close(file));
                let (file, mut byte) = (theirs.as_raw_fd(), 0u8);
                while libc::read(file, (&raw mut byte).cast(), 1) == 1 {
                    let patience = libc::timespec { tv_sec: 0, tv_nsec: WITNESS_PATIENCE_NS };
                    byte = (libc::sigtimedwait(&set_of([byte.into()]), null_mut(), &patience) > 0)
                        .into();
                    libc::write(file, (&raw const byte).cast(), 1);
                }
                libc::_exit(0)
            }
            -1 => Err(io::Error::last_os_error()),
            pid => Ok((ours, pid)),
        }
    }
}

pub fn send(program: u32, signal: c_int) {
    // SAFETY: it takes no pointers.
    unsafe { libc::kill(program as i32, signal) };
}

/// Ends this process as the program ended, so that a shell or a launcher sees the same.
pub fn end_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // SAFETY: the pointers are valid or null.
        unsafe {
            // A core of ours would replace the program's.
            libc::prctl(libc::PR_SET_DUMPABLE, 0, null::<u8>());
            libc::signal(signal, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([signal]), null_mut());
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}
