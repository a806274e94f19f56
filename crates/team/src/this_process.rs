//! What the kernel says about this process.

/// A field of `/proc/self/status`, such as `VmHWM`.
pub fn status(field: &str) -> Option<String> {
    let all = std::fs::read_to_string("/proc/self/status").ok()?;
    all.lines().find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().into()))
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
