//! Starts, stops and saves the capture of a running `record`, from another process of its user.

use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use wakeline_model::{Error, Result};
use wakeline_pool::{ENDED, PAUSED, POOL_VARIABLE, Pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Start,
    Stop,
    Save,
}

pub struct Answer {
    pub recording: PathBuf,
    pub was_paused: bool,
}

/// Acts on the whole recording that `pid` is traced in, or is the recorder of.
pub fn send(pid: u32, request: Request) -> Result<Answer> {
    let children =
        std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    let is_its_own =
        |address: &CString| address.to_string_lossy().contains(&format!(":/proc/{pid}/"));
    let below = children
        .split_whitespace()
        .filter_map(|child| address_of(child.parse().ok()?))
        .find(is_its_own);
    let answer = below.or_else(|| address_of(pid)).and_then(|address| {
        Pool::visit(&address, |header, setting| {
            let before = match request {
                Request::Start => header.state.fetch_and(!PAUSED, Relaxed),
                Request::Stop => header.state.fetch_or(PAUSED, Relaxed),
                Request::Save => header.state.load(Relaxed),
            };
            header.saves.fetch_add((request == Request::Save).into(), Relaxed);
            let recording = OsString::from_vec(setting("output")?).into();
            (before & ENDED == 0).then_some(Answer { recording, was_paused: before & PAUSED != 0 })
        })?
    });
    answer.ok_or_else(|| {
        Error::request(
            format!("process {pid} does not run under a `wakeline record` of yours"),
            "start the program with `wakeline record --paused -- PROGRAM`",
        )
    })
}

/// A program that sets its title overwrites the environment that the kernel shows, so its maps and
/// its ancestors tell as well.
fn address_of(pid: u32) -> Option<CString> {
    let variables = std::fs::read(format!("/proc/{pid}/environ")).ok()?;
    let value = |pair: &[u8]| {
        CString::new(pair.strip_prefix(POOL_VARIABLE.to_bytes())?.strip_prefix(b"=")?).ok()
    };
    variables.split(|&byte| byte == 0).find_map(value).or_else(|| {
        let read = |file| {
            std::fs::read(format!("/proc/{pid}/{file}"))
                .map(|text| String::from_utf8_lossy(&text).into_owned())
        };
        read("maps").ok()?.contains("/memfd:wakeline").then_some(())?;
        address_of(read("stat").ok()?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?)
    })
}
