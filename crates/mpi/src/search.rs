//! Finds the MPI library that belongs to the launcher.

use std::env;
use std::path::{Path, PathBuf};

use wakeline_model::{Error, Result};

use crate::library::Library;

const VARIABLE: &str = "WAKELINE_MPI_LIBRARY";
pub const REMEDY: &str = "load the module of the MPI that goes with the launcher, \
    or name its library in WAKELINE_MPI_LIBRARY";

const OPEN_MPI: [&str; 1] = ["libmpi.so.40"];
/// Also Intel MPI, MVAPICH and Cray MPICH.
const MPICH: [&str; 7] = [
    "libmpi.so.12",
    "libmpich.so.12",
    "libmpi_cray.so.12",
    "libmpi_gnu_123.so.12",
    "libmpi_gnu_91.so.12",
    "libmpi_nvidia.so.12",
    "libmpi_intel.so.12",
];

/// The names to try. Slurm's PMIx and its PMI-2 serve either family.
fn names() -> Vec<&'static str> {
    let is_set = |name| env::var_os(name).is_some();
    match () {
        () if is_set("OMPI_COMM_WORLD_SIZE") => OPEN_MPI.into(),
        () if is_set("MPI_LOCALNRANKS") => MPICH.into(),
        () if is_set("PMI_RANK") && !is_set("PMIX_RANK") => [&MPICH[..], &OPEN_MPI].concat(),
        () => [&OPEN_MPI[..], &MPICH].concat(),
    }
}

/// Where a module has put its MPI: some set only `PATH`.
fn folders() -> Vec<PathBuf> {
    let list = |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let has_mpi = |bin: &PathBuf| ["mpiexec", "mpicc"].iter().any(|name| bin.join(name).is_file());
    let prefix = list("PATH").into_iter().find(has_mpi).map(|bin| bin.join(".."));
    let beside = prefix
        .iter()
        .flat_map(|prefix| ["lib", "lib64", "lib/release"].map(|lib| prefix.join(lib)));
    let all = beside.chain(list("LD_LIBRARY_PATH")).chain(list("CRAY_LD_LIBRARY_PATH"));
    all.filter(|folder| folder.is_absolute()).collect()
}

pub fn load() -> Result<Library> {
    let load = |path: &Path| {
        let refuse =
            |cause| Error::request(format!("cannot use the MPI library {path:?}: {cause}"), REMEDY);
        Library::load(path).map_err(refuse)
    };
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return load(path.as_ref());
    }
    let (names, folders) = (names(), folders());
    let mut files = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    if let Some(file) = files.find(|file| file.is_file()) {
        return load(&file);
    }
    names.iter().find_map(|name| load(name.as_ref()).ok()).ok_or_else(|| {
        Error::request(format!("no MPI library was found, such as {}", names[0]), REMEDY)
    })
}
