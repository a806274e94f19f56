//! Installs and starts the programs that `stats` is measured against.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{peers, process, workspace};

pub const DUCKDB: &str = "1.5.5";
pub const NSYS_AI: &str = "0.3.0";

/// Puts the packaged extension where DuckDB looks for it, so that it never downloads one.
const INSTALL_SCANNER: &str = "
import duckdb, duckdb_extension_sqlite_scanner as package, pathlib
[file] = pathlib.Path(package.__path__[0]).rglob('*.duckdb_extension')
duckdb.install_extension(str(file))";

const RUN_SCRIPT: &str = "import duckdb; duckdb.execute(open('script.sql').read())";

/// The path and version of a `sqlite3` that has `median()`.
pub fn sqlite() -> Result<(PathBuf, String)> {
    let prefix = workspace::target_folder("peers")?.join("sqlite");
    let probe = |program: PathBuf| {
        let query = "SELECT sqlite_version() FROM (SELECT median(sqrt(1)))";
        let printed = process::run(Command::new(&program).args([":memory:", query]))?;
        anyhow::Ok((program, String::from_utf8_lossy(&printed.stdout).trim().to_owned()))
    };
    probe("sqlite3".into()).or_else(|_| probe(prefix.join("bin/sqlite3"))).or_else(|_| {
        eprintln!("Installing SQLite into {prefix:?}");
        let mut create = Command::new("micromamba");
        create.args(["create", "-y", "-p"]).arg(&prefix).args(["-c", "conda-forge", "sqlite"]);
        process::run(&mut create)
            .context("the baseline needs a sqlite3 with median() on PATH, or micromamba")?;
        probe(prefix.join("bin/sqlite3"))
    })
}

/// DuckDB and nsys-ai, which runs on it. nsys-ai (MIT) is only run, as a black box.
pub struct Python(PathBuf);

impl Python {
    pub fn install() -> Result<Self> {
        let python = Self(workspace::target_folder("peers")?.join(format!("nsys-ai-{NSYS_AI}")));
        let ready = || process::run(python.command("python").args(["-c", INSTALL_SCANNER]));
        if ready().is_err() {
            let packages = [
                format!("nsys-ai=={NSYS_AI}"),
                format!("duckdb=={DUCKDB}"),
                format!("duckdb-extension-sqlite-scanner=={DUCKDB}"),
            ];
            peers::create_environment(&python.0, &packages)?;
            ready()?;
        }
        Ok(python)
    }

    pub fn duckdb(&self, script: &str, folder: &Path) -> Result<Command> {
        fs::write(folder.join("script.sql"), script)?;
        let mut command = self.command("python");
        command.current_dir(folder).args(["-c", RUN_SCRIPT]);
        Ok(command)
    }

    /// Without its cache, which takes longer to build than it saves on a first look.
    pub fn nsys_ai(&self, skill: &[&str], export: &Path, folder: &Path) -> Result<Command> {
        // Under another name, in case it leaves files beside its input.
        let link = folder.join("export.sqlite");
        fs::hard_link(export, &link).or_else(|_| fs::copy(export, &link).map(drop))?;
        let mut command = self.command("nsys-ai");
        command.current_dir(folder).args(["skill", "run", "--no-cache", "--format=json"]);
        command.args(skill).arg(link);
        Ok(command)
    }

    /// With nothing else on `PATH`, so that a real `nsys` is never started.
    fn command(&self, program: &str) -> Command {
        let bin = self.0.join("bin");
        let mut command = Command::new(bin.join(program));
        command.env_clear().env("HOME", &self.0).env("PATH", bin);
        command
    }
}
