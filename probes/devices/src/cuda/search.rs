//! Loads a CUPTI that suits the process.

use std::path::PathBuf;

use super::places;
use crate::objects::{self, file_name};
use crate::support::Library;

/// `driver` is the newest major version of CUDA that the driver supports.
pub fn find(driver: Option<u32>) -> Result<(Library, PathBuf), String> {
    let loaded = objects::paths();
    let named = |start: &str| loaded.iter().find(|path| file_name(path).starts_with(start));
    // Two copies of CUPTI in one process get in each other's way.
    let chosen =
        named("libcupti").cloned().or_else(|| wakeline_probe::setting("cupti").map(PathBuf::from));
    if let Some(path) = chosen {
        return Ok((
            Library::load(&path).map_err(|cause| format!("CUPTI cannot be loaded: {cause}"))?,
            path,
        ));
    }
    let (files, wanted) = (
        places::candidates(&loaded, driver),
        places::runtime(&loaded).and_then(|path| places::major(path)),
    );
    let found = files.into_iter().find_map(|file| Some((Library::load(&file).ok()?, file)));
    found.ok_or_else(|| {
        let package = match wanted.or(driver) {
            Some(major @ ..=12) => format!("nvidia-cuda-cupti-cu{major}"),
            _ => "nvidia-cuda-cupti".into(),
        };
        format!(
            "no libcupti.so that suits the driver was found; set CUDA_HOME, \
             or run `pip install {package}` and name its library with --cupti"
        )
    })
}
