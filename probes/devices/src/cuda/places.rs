//! Where CUPTI may be. `wakeline doctor` includes this file.

use std::env;
use std::path::{Path, PathBuf};

/// Below the root of a toolkit or of a conda environment.
const IN_TOOLKIT: [&str; 3] = ["extras/CUPTI/lib64", "lib64", "lib"];
const IN_PACKAGES: [&str; 2] = ["nvidia/cu13/lib", "nvidia/cuda_cupti/lib"];
const TOOLKIT_VARIABLES: [&str; 4] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"];
const TOOLKITS: [&str; 2] = ["/usr/local/cuda", "/opt/cuda"];
/// The loader looks for these in the system's folders.
const NAMES: [&str; 3] = ["libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8"];

/// The best first. `loaded` are the process's libraries, and `driver` is the newest major version
/// of CUDA that the driver supports.
pub fn candidates(loaded: &[PathBuf], driver: Option<u32>) -> Vec<PathBuf> {
    let runtime = runtime(loaded);
    let mut files: Vec<_> =
        folders(runtime, loaded).iter().flat_map(|folder| files_in(folder)).collect();
    files.extend(NAMES.map(PathBuf::from));
    files.retain(|file| major(file).zip(driver).is_none_or(|(own, driver)| own <= driver));
    let wanted = runtime.and_then(|path| major(path));
    files.sort_by_key(|file| wanted.is_some() && major(file) != wanted);
    files
}

pub fn runtime(loaded: &[PathBuf]) -> Option<&PathBuf> {
    loaded.iter().find(|path| file_name(path).starts_with("libcudart"))
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn folders(runtime: Option<&PathBuf>, loaded: &[PathBuf]) -> Vec<PathBuf> {
    let toolkit = |root: &Path| IN_TOOLKIT.map(|folder| root.join(folder));
    let mut all = Vec::new();
    if let Some(runtime) = runtime {
        all.extend(runtime.parent().map(PathBuf::from));
        // It lies in lib64, or in targets/SYSTEM/lib.
        let roots = [2, 4].into_iter().filter_map(|up| runtime.ancestors().nth(up));
        all.extend(roots.map(|root| root.join(IN_TOOLKIT[0])));
    }
    // Before the toolkit's: a package that is imported later may need the newer one of these.
    let is_packages = |folder: &&Path| file_name(folder).ends_with("-packages");
    let mut packages: Vec<_> = (runtime.into_iter().chain(loaded))
        .filter_map(|path| path.ancestors().find(is_packages))
        .map(PathBuf::from)
        .collect();
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let pythons = environments.flat_map(|root| entries(&Path::new(&root).join("lib"), "python"));
    packages.extend(pythons.map(|python| python.join("site-packages")));
    packages.dedup();
    all.extend(packages.iter().flat_map(|root| IN_PACKAGES.map(|folder| root.join(folder))));

    let list = |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    all.extend(TOOLKIT_VARIABLES.into_iter().flat_map(list).flat_map(|root| toolkit(&root)));
    all.extend(list("LD_LIBRARY_PATH"));
    let compiler = list("PATH").into_iter().find(|folder| folder.join("nvcc").exists());
    all.extend(compiler.iter().filter_map(|folder| folder.parent()).flat_map(toolkit));
    all.extend(TOOLKITS.iter().flat_map(|root| toolkit(Path::new(root))));
    // A variable that is unset or empty must not lead into the working folder.
    all.retain(|folder| {
        folder.is_absolute() || runtime.is_some_and(|path| path.parent() == Some(folder))
    });
    all
}

pub fn entries(folder: &Path, start: &str) -> Vec<PathBuf> {
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    all.filter(|path| file_name(path).starts_with(start)).collect()
}

/// A toolkit also has a file that is named after its year, which the others link to.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries(folder, "libcupti.so.");
    files.retain(|file| major(file).is_some_and(|major| (11..2000).contains(&major)));
    files.sort_by(|a, b| b.cmp(a));
    files
}

pub fn major(library: &Path) -> Option<u32> {
    file_name(library).split_once(".so.")?.1.split('.').next()?.parse().ok()
}
