//! NVIDIA's headers, and what is built with them. The headers may not be copied, so they are fetched.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::build;

pub struct Toolkit {
    pub version: &'static str,
    pub soname: &'static str,
    packages: [&'static str; 2],
}

const fn toolkit(
    version: &'static str,
    soname: &'static str,
    packages: [&'static str; 2],
) -> Toolkit {
    Toolkit { version, soname, packages }
}

/// One for each change of a record that we read.
pub const TOOLKITS: [Toolkit; 6] = [
    toolkit(
        "11.8",
        "libcupti.so.11.8",
        ["nvidia-cuda-cupti-cu11==11.8.87", "nvidia-cuda-runtime-cu11==11.8.89"],
    ),
    toolkit(
        "12.1",
        "libcupti.so.12",
        ["nvidia-cuda-cupti-cu12==12.1.105", "nvidia-cuda-runtime-cu12==12.1.105"],
    ),
    toolkit(
        "12.4",
        "libcupti.so.12",
        ["nvidia-cuda-cupti-cu12==12.4.127", "nvidia-cuda-runtime-cu12==12.4.127"],
    ),
    toolkit(
        "12.9",
        "libcupti.so.12",
        ["nvidia-cuda-cupti-cu12==12.9.79", "nvidia-cuda-runtime-cu12==12.9.79"],
    ),
    toolkit(
        "13.0",
        "libcupti.so.13",
        ["nvidia-cuda-cupti==13.0.85", "nvidia-cuda-runtime==13.0.96"],
    ),
    toolkit(
        "13.5",
        "libcupti.so.13",
        ["nvidia-cuda-cupti==13.5.76", "nvidia-cuda-runtime==13.5.76"],
    ),
];
pub const OLDEST: &Toolkit = &TOOLKITS[0];
pub const NEWEST: &Toolkit = &TOOLKITS[5];

const COMPILER_HEADERS: &str = "nvidia-cuda-crt==13.5.79";
const RECORDS: [&str; 8] = [
    "Kernel",
    "Memcpy",
    "MemcpyPtoP",
    "Memset",
    "GraphTrace",
    "Synchronization",
    "Memory",
    "UnifiedMemoryCounter",
];

impl Toolkit {
    fn folders(&self, below: &str) -> Vec<PathBuf> {
        let root = build::packages(&self.packages).join("nvidia");
        let all = ["cuda_cupti", "cuda_runtime", "cu13"].map(|part| root.join(part).join(below));
        all.into_iter().filter(|folder| folder.is_dir()).collect()
    }

    /// They find the headers, and name the newest version of each record.
    pub fn flags(&self) -> Vec<String> {
        let mut folders = self.folders("include");
        let header = fs::read_to_string(folders[0].join("cupti_activity.h")).unwrap();
        folders.push(build::packages(&[COMPILER_HEADERS]).join("nvidia/cu13/include"));
        let types = header
            .lines()
            .filter_map(|line| line.strip_prefix("} CUpti_Activity")?.strip_suffix(';'));
        let types: Vec<_> = types.collect();
        let newest = RECORDS.map(|record| {
            let numbers =
                types.iter().filter_map(|name| name.strip_prefix(record)?.parse::<u32>().ok());
            let number = numbers.max().map(|number| number.to_string()).unwrap_or_default();
            format!("-D{record}=CUpti_Activity{record}{number}")
        });
        folders.iter().map(|folder| format!("-isystem{}", folder.display())).chain(newest).collect()
    }

    fn library(&self, source: &str, soname: &str, needed: &[&str]) -> String {
        let mut flags = self.flags();
        flags.extend(["-shared".into(), "-fPIC".into(), format!("-Wl,-soname,{soname}")]);
        flags.extend(linking(needed));
        build::with(
            "cc",
            source,
            Some(soname),
            &flags.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    }

    pub fn cupti(&self) -> String {
        self.library("cuda/cupti.c", self.soname, &[&driver()])
    }

    pub fn real_cupti(&self) -> PathBuf {
        self.folders("lib")[0].join(self.soname)
    }
}

/// `LD_LIBRARY_PATH` can still put others in their place.
pub fn linking(libraries: &[&str]) -> Vec<String> {
    let each =
        libraries.iter().flat_map(|&path| [path.into(), format!("-Wl,-rpath,{}", folder_of(path))]);
    each.chain(["-Wl,--enable-new-dtags", "-pthread", "-ldl"].map(String::from)).collect()
}

pub fn folder_of(file: &str) -> &str {
    Path::new(file).parent().unwrap().to_str().unwrap()
}

pub fn driver() -> String {
    OLDEST.library("cuda/driver.c", "libcuda.so.1", &[])
}

pub fn runtime() -> String {
    OLDEST.library("cuda/runtime.c", "libcudart.so.12", &[&driver()])
}

pub fn rival() -> String {
    NEWEST.library("cuda/rival.c", "librival.so", &[&NEWEST.cupti()])
}

pub fn program() -> String {
    compile("cuda/program.c")
}

/// A program that uses the stand-ins.
pub fn compile(source: &str) -> String {
    let flags = [OLDEST.flags(), vec![build::nvtx()], linking(&[&runtime(), &driver()])].concat();
    build::with("cc", source, None, &flags.iter().map(String::as_str).collect::<Vec<_>>())
}

/// What follows `record` to trace the program with the newest CUPTI.
pub fn traced(flags: &str, words: &str) -> String {
    format!("--cupti {} {flags} {} {words}", NEWEST.cupti(), program())
}
