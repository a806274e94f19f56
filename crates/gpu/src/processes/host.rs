//! What all devices share of the machine.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fs, ptr};

use rustix::process::{Resource, getrlimit};

use crate::{Options, job};

/// The kernel gives its first pid namespace a fixed number.
const HOST_PID_NAMESPACE: &str = "pid:[4026531836]";

pub struct Host {
    pub options: Options,
    /// Whether we count processes as the kernel's drivers do.
    pub has_host_pids: bool,
    pub has_slurm: bool,
    pub ticks_per_second: f64,
    pub page_bytes: u64,
    pub max_open_files: u64,
    users: Mutex<BTreeMap<u32, String>>,
}

impl Host {
    pub fn new(options: Options) -> Self {
        let namespace = fs::read_link(options.root.join("proc/self/ns/pid"));
        Self {
            has_host_pids: namespace.is_ok_and(|name| name.as_os_str() == HOST_PID_NAMESPACE),
            has_slurm: options.environment.contains_key(job::JOB_ID)
                || options.root.join("etc/slurm").exists(),
            ticks_per_second: rustix::param::clock_ticks_per_second() as f64,
            page_bytes: rustix::param::page_size() as u64,
            max_open_files: getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX),
            users: Mutex::default(),
            options,
        }
    }

    pub fn path(&self, below_root: &str) -> PathBuf {
        self.options.root.join(below_root)
    }

    pub fn process(&self, pid: u32) -> PathBuf {
        self.path(&format!("proc/{pid}"))
    }

    /// Each descriptor of a process, with what it refers to.
    pub fn open_files(&self, pid: u32) -> std::io::Result<impl Iterator<Item = (String, String)>> {
        let entries = fs::read_dir(self.process(pid).join("fd"))?.flatten();
        Ok(entries.filter_map(|entry| {
            let target = fs::read_link(entry.path()).ok()?.into_os_string();
            Some((entry.file_name().into_string().ok()?, target.into_string().ok()?))
        }))
    }

    pub fn has_open(&self, pid: u32, path_start: &str) -> bool {
        self.open_files(pid)
            .is_ok_and(|mut files| files.any(|(_, path)| path.starts_with(path_start)))
    }

    /// The name, or else the number.
    pub fn user(&self, uid: u32) -> String {
        // Not locked during the look-up, which can wait for a directory server.
        let users = || self.users.lock().unwrap_or_else(PoisonError::into_inner);
        let known = users().get(&uid).cloned();
        known.unwrap_or_else(|| {
            let name = look_up(uid).unwrap_or_else(|| uid.to_string());
            users().insert(uid, name.clone());
            name
        })
    }
}

#[allow(unsafe_code)]
fn look_up(uid: u32) -> Option<String> {
    let (mut entry, mut found) = (std::mem::MaybeUninit::uninit(), ptr::null_mut());
    let mut strings = vec![0; 16 << 10];
    // SAFETY: the buffer has the stated length. If `found` is set it points to `entry`, whose
    // name is a C string in that buffer.
    unsafe {
        libc::getpwuid_r(uid, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found);
        Some(CStr::from_ptr(found.as_ref()?.pw_name).to_string_lossy().into_owned())
    }
}
