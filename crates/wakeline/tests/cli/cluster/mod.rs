//! `wakeline-mpi` under real Open MPI and MPICH, with `wakeline` as the reference.

mod failures;
mod results;
mod starting;
mod traffic;

use std::process::Command;

use serde_json::Value;

use crate::mpi_settings::SETTINGS;
use crate::support::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_wakeline-mpi");
const OPEN_MPI: &str = "mpirun.openmpi";
const MPICH: &str = "mpirun.mpich";

/// A launcher, and a number of processes.
type Team = (&'static str, usize);

impl Sandbox {
    /// `line` is all of the launcher's arguments.
    fn launcher(&self, launcher: &str, line: &str) -> Command {
        let mut command = self.command_of(launcher, line);
        let path = format!("{}:{}", self.path("../bin").display(), std::env::var("PATH").unwrap());
        // The launcher's own files are not the program's leftovers.
        let own = self.place("../launcher/files");
        command
            .envs(SETTINGS)
            .env("PATH", path)
            .env("OMPI_MCA_orte_tmpdir_base", own.parent().unwrap());
        command.env("WAKELINE_MPI_USAGE", self.path("../usage.json"));
        command
    }

    fn team(&self, (launcher, size): Team, line: &str) -> Command {
        self.launcher(launcher, &format!("-n {size} {PROGRAM} {line}"))
    }

    fn run_team(&self, team: Team, line: &str) -> Outcome {
        Outcome::new(self.team(team, line).output().unwrap())
    }

    /// Of the latest team: one field of each process.
    fn used(&self, field: &str) -> Vec<u64> {
        let usage: Value = serde_json::from_slice(&self.read("../usage.json")).unwrap();
        usage["processes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one[field].as_u64().unwrap())
            .collect()
    }

    /// Takes away what a command has written to the folder `out`.
    fn outputs(&self) -> Vec<(String, Vec<u8>)> {
        self.files("out")
            .into_iter()
            .map(|name| (name.clone(), self.take(&format!("out/{name}"))))
            .collect()
    }

    /// Each team gives the output, the files and the messages of one process. Gives that one's.
    #[track_caller]
    fn same(&self, teams: &[Team], line: &str) -> Outcome {
        // A conversion's summary has its time.
        let said = |outcome: &Outcome| {
            let lines = outcome.stderr.lines().filter(|line| !line.starts_with("wrote "));
            lines
                .filter(|line| !line.starts_with("note: one process"))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        self.place("out/any");
        let (alone, files) = (self.run(line).exits(0), self.outputs());
        assert!(!alone.stdout.is_empty() || !files.is_empty(), "{line} gives nothing to compare");
        for &team in teams {
            let (found, written) = (self.run_team(team, line).exits(0), self.outputs());
            let differing = alone.stdout.lines().zip(found.stdout.lines()).find(|(a, b)| a != b);
            assert_eq!(differing, None, "{team:?} {line}");
            assert!(found.stdout == alone.stdout, "{team:?} {line}");
            assert!(written == files, "{team:?} {line}: the files differ");
            assert_eq!(said(&found), said(&alone), "{team:?} {line}");
            assert_eq!(self.used("sent_bytes").len(), team.1);
        }
        alone
    }
}
