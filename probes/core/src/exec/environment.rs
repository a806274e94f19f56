//! Puts the recorder's variables back into an environment that a program has cleared or changed.

use std::ffi::{CStr, c_char};

use wakeline_pool::{POOL_VARIABLE, Pool};
use wakeline_probe::keeping_errno;

use crate::{gate, process};

/// Null, or an array that ends in a null pointer.
pub type Strings = *const *const c_char;

const MAX_VARIABLES: usize = 1024;
const MAX_TEXT: usize = 8192;

unsafe extern "C" {
    pub static mut environ: Strings;
}

pub unsafe fn each(strings: Strings) -> impl Iterator<Item = &'static CStr> {
    // SAFETY: the caller's promise that this is such an array.
    (0..).map_while(move |index| unsafe {
        let string = (!strings.is_null()).then(|| strings.add(index).read())?;
        (!string.is_null()).then(|| CStr::from_ptr(string))
    })
}

fn value_of(pair: &'static CStr, name: &[u8]) -> Option<&'static CStr> {
    pair.to_bytes().strip_prefix(name)?.starts_with(b"=").then(|| &pair[name.len() + 1..])
}

pub unsafe fn value_in(variables: Strings, name: &[u8]) -> Option<&'static CStr> {
    // SAFETY: as in `each`.
    unsafe { each(variables) }.find_map(|pair| value_of(pair, name))
}

/// One of ours that an environment lacks, and the list that it has in its place.
struct Missing {
    /// Followed by NUL.
    pair: &'static [u8],
    name: &'static [u8],
    theirs: Option<&'static CStr>,
}

unsafe fn missing(pool: Pool, variables: Strings) -> impl Iterator<Item = Missing> {
    pool.settings().filter_map(move |setting| {
        let list = setting.strip_prefix(b"list=");
        let pair = list.or_else(|| setting.strip_prefix(b"variable="))?;
        let (name, ours) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
        // SAFETY: as in `each`.
        let theirs = unsafe { value_in(variables, name) };
        let has_ours = |theirs: &CStr| {
            theirs.to_bytes().windows(ours.len().max(2) - 1).any(|part| part == &ours[1..])
        };
        theirs.is_none_or(|theirs| list.is_some() && !has_ours(theirs)).then_some(Missing {
            pair,
            name,
            theirs,
        })
    })
}

/// Calls `start` with an environment that has ours.
pub unsafe fn restored<T>(variables: Strings, start: impl FnOnce(Strings) -> T) -> T {
    // SAFETY: as in `each`.
    let is_needed = |pool: &Pool| unsafe {
        // Another value is that of a recorder further down, or asks for none.
        let address = value_in(variables, POOL_VARIABLE.to_bytes());
        let is_ours = |address: &CStr| pool.setting("address") == Some(address.to_bytes());
        address.is_none_or(is_ours)
            && missing(*pool, variables).next().is_some()
            && is_loadable(*pool)
    };
    match process::pool().filter(|_| !gate::has_ended()).filter(is_needed) {
        // SAFETY: as in `each`.
        Some(pool) => unsafe { rebuilt(pool, variables, start) },
        None => start(variables),
    }
}

/// If not, as after a change of user, the loader would complain on the program's stderr.
fn is_loadable(pool: Pool) -> bool {
    // SAFETY: a setting is followed by NUL.
    let access = |path: &[u8]| unsafe {
        libc::syscall(libc::SYS_faccessat, libc::AT_FDCWD, path.as_ptr(), libc::R_OK)
    };
    pool.setting("core").is_some_and(|path| keeping_errno(|| access(path)) == 0)
}

#[inline(never)]
unsafe fn rebuilt<T>(pool: Pool, variables: Strings, start: impl FnOnce(Strings) -> T) -> T {
    let (mut pointers, mut text) = ([std::ptr::null(); MAX_VARIABLES + 1], [0u8; MAX_TEXT]);
    // SAFETY: as in `each`.
    let mut build = || unsafe {
        let (mut slots, mut room) = (pointers[..MAX_VARIABLES].iter_mut(), &mut text[..]);
        for pair in each(variables) {
            if missing(pool, variables).all(|ours| value_of(pair, ours.name).is_none()) {
                *slots.next()? = pair.as_ptr();
            }
        }
        for Missing { pair, theirs, .. } in missing(pool, variables) {
            *slots.next()? = match theirs.map(CStr::to_bytes).filter(|theirs| !theirs.is_empty()) {
                None => pair.as_ptr().cast(),
                Some(theirs) => {
                    let joined = room.split_off_mut(..pair.len() + theirs.len() + 2)?;
                    joined
                        .iter_mut()
                        .zip(pair.iter().chain(b":").chain(theirs))
                        .for_each(|(to, from)| *to = *from);
                    joined.as_ptr().cast()
                }
            };
        }
        Some(())
    };
    start(if build().is_some() { pointers.as_ptr() } else { variables })
}
