//! The recording's name, from a pattern.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use wakeline_model::{Error, Result};

pub const DEFAULT: &str = "run%n";

/// What [`DEFAULT`] gives in another folder.
pub fn first_free(folder: &Path) -> Result<PathBuf> {
    let pieces: Vec<_> = folder.as_os_str().as_bytes().split(|&byte| byte == b'%').collect();
    expand(Path::new(OsStr::from_bytes(&pieces.join(&b"%%"[..]))).join(DEFAULT).as_os_str(), false)
}

/// The ranks of a job cannot agree on a free number, so for them it is 1.
pub fn expand(pattern: &OsStr, is_in_job: bool) -> Result<PathBuf> {
    let mut number = 1;
    loop {
        let (path, is_numbered) = with_number(pattern, number)?;
        if !is_numbered || is_in_job || path.symlink_metadata().is_err() {
            return Ok(path);
        }
        number += 1;
    }
}

fn with_number(pattern: &OsStr, number: u64) -> Result<(PathBuf, bool)> {
    let wrong =
        |cause: String, remedy: &str| Error::usage(format!("-o {pattern:?} {cause}"), remedy);
    let (mut name, mut rest, mut is_numbered) = (Vec::new(), pattern.as_bytes(), false);
    while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
        name.extend(&rest[..at]);
        let tail = &rest[at + 1..];
        let (piece, len) = match (tail, tail.iter().position(|&byte| byte == b'}')) {
            ([b'%', ..], _) => ("%".into(), 1),
            ([b'h', ..], _) => (wakeline_gpu::host_name().into(), 1),
            ([b'p', ..], _) => (std::process::id().to_string().into_bytes(), 1),
            ([b'n', ..], _) => {
                is_numbered = true;
                (number.to_string().into_bytes(), 1)
            }
            ([b'q', b'{', ..], Some(end)) => {
                let variable = OsStr::from_bytes(&tail[2..end]);
                let value = std::env::var_os(variable).ok_or_else(|| {
                    wrong(
                        format!("names the variable {variable:?}, which is not set"),
                        "set it, or put the launcher before wakeline",
                    )
                })?;
                (value.into_vec(), end + 1)
            }
            _ => {
                return Err(wrong(
                    "has a % that stands for nothing".into(),
                    "write %q{VAR}, %h, %p, %n or %%",
                ));
            }
        };
        name.extend(piece);
        rest = &tail[len..];
    }
    name.extend(rest);
    if let Some(stem) = name.strip_suffix(b".wakeline/") {
        name = [stem, b".wakeline"].concat();
    } else if name.is_empty() || name.ends_with(b"/") {
        return Err(wrong(
            "names no recording".into(),
            "write a name, such as -o run or -o folder/run",
        ));
    } else if !name.ends_with(b".wakeline") {
        name = [name.strip_suffix(b".nsys-rep").unwrap_or(&name), b".wakeline"].concat();
    }
    Ok((OsString::from_vec(name).into(), is_numbered))
}
