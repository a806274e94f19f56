//! conda-forge's GCC, which links against glibc 2.28.
//!
//! Not Zig: it would put LLVM's unwinder into the probes, and that cannot read the state of GCC's,
//! which is the one that unwinds through them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::text;
use crate::{peers, workspace};

pub const GLIBC: &str = "2.28";
const GCC: &str = "14.3";

pub struct Toolchain {
    pub arch: &'static str,
    prefix: PathBuf,
}

impl Toolchain {
    pub fn install(arch: &'static str) -> Result<Self> {
        let prefix =
            workspace::target_folder("peers")?.join(format!("gcc-{GCC}-glibc-{GLIBC}-{arch}"));
        let toolchain = Self { arch, prefix };
        if !toolchain.tool("gcc").exists() {
            let platform = if arch == "x86_64" { "64" } else { arch };
            let packages = [
                format!("gcc_impl_linux-{platform}={GCC}"),
                format!("sysroot_linux-{platform}={GLIBC}"),
            ];
            peers::create_from_conda(&toolchain.prefix, &packages)?;
        }
        // All that this file adds is a search path into the compiler's own folder.
        let specs = toolchain.file("specs")?;
        if specs.is_absolute() {
            fs::remove_file(specs)?;
        }
        Ok(toolchain)
    }

    pub fn target(&self) -> String {
        format!("{}-unknown-linux-gnu", self.arch)
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.prefix.join(format!("bin/{}-conda-linux-gnu-{name}", self.arch))
    }

    /// One of the compiler's own files, or just the name if it has none.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let printed = text(Command::new(self.tool("gcc")).arg(format!("-print-file-name={name}")))?;
        Ok(printed.trim_end().into())
    }

    /// The folder of glibc's libraries and its loader.
    pub fn glibc(&self) -> PathBuf {
        self.prefix.join(format!("{}-conda-linux-gnu/sysroot/lib64", self.arch))
    }

    /// Makes cargo, or what starts it, build with this compiler. The probes' build inherits that.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> Result<&'a mut Command> {
        let key = self.target().replace('-', "_");
        Ok(building(command)?
            .env(format!("CC_{key}"), self.tool("gcc"))
            .env(format!("AR_{key}"), self.tool("ar"))
            .env(format!("CARGO_TARGET_{}_LINKER", key.to_uppercase()), self.tool("gcc"))
            .args(["--locked", "--target", &self.target()]))
    }

    /// Where cargo then leaves the programs.
    pub fn built(&self, profile: &str) -> Result<PathBuf> {
        Ok(workspace::target_folder(BUILD)?.join(self.target()).join(profile))
    }

    /// Compiles `xtask/programs/installed.c`.
    pub fn compile_trial(&self, output: &Path) -> Result<()> {
        let mut gcc = Command::new(self.tool("gcc"));
        gcc.args(["-O1", "-Wall", "-Werror", "-fexceptions", "-fopenmp", "-finstrument-functions"]);
        // As distributions do, and so the stack holds signed addresses.
        gcc.args((self.arch == "aarch64").then_some("-mbranch-protection=standard"));
        gcc.arg("-isystem").arg(peers::nvtx_headers()?).arg("-o").arg(output);
        gcc.arg(workspace::root().join("xtask/programs/installed.c")).args(["-pthread", "-ldl"]);
        text(&mut gcc).map(drop).context("the program to record does not compile")
    }
}

const BUILD: &str = "dist/build";

/// All builds share one target folder, and take no flags, such as for this machine's CPU.
pub fn building(command: &mut Command) -> Result<&mut Command> {
    workspace::forget_package(command);
    Ok(command
        .env("CARGO_TARGET_DIR", workspace::target_folder(BUILD)?)
        .env("CARGO_ENCODED_RUSTFLAGS", ""))
}
