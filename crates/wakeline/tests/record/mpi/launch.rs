//! Builds and starts jobs with each MPI.

use std::process::Command;

use crate::mpi_settings::SETTINGS;
use crate::support::{Lab, Recorded, build};

const MPICH_5: &str = "mpich==5.0.2";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mpi {
    Open,
    Mpich,
    /// MPICH 5, through MPI 5's standard ABI.
    Standard,
}

impl Mpi {
    pub const DEBIAN: [Self; 2] = [Self::Open, Self::Mpich];

    pub fn tool(self, name: &str) -> String {
        match self {
            Self::Open => format!("{name}.openmpi"),
            Self::Mpich => format!("{name}.mpich"),
            Self::Standard => format!("{}/bin/{name}", Self::standard_folder()),
        }
    }

    pub fn standard_folder() -> String {
        // An installation with `--target` would leave out its `lib`.
        let folder = build::cached("mpich", MPICH_5, |path| {
            build::run(Command::new(build::python()).args(["-m", "venv", "--clear"]).arg(path));
            build::run(Command::new(path.join("bin/pip")).args(["install", MPICH_5]));
        });
        folder.display().to_string()
    }

    pub fn program(self, name: &str) -> String {
        let name = format!("mpi/{name}");
        if self != Self::Standard {
            return build::with(&self.tool("mpicc"), &name, None, &["-fopenmp"]);
        }
        let flags = "-DMPI_ABI -I@/include -L@/lib -Wl,-rpath,@/lib -lmpi_abi".split(' ');
        let flags: Vec<_> = flags.map(|flag| flag.replace('@', &Self::standard_folder())).collect();
        build::with("cc", &name, None, &flags.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn scene(self, name: &str) -> String {
        format!("{} {name}", self.program("scenes.c"))
    }

    /// `line` is all of the launcher's arguments.
    pub fn launch(self, lab: &Lab, line: &str) -> Recorded {
        lab.finish(command(lab, &self.tool("mpirun"), line), Some(0))
    }

    /// With a recorder for each rank.
    pub fn record_each(self, lab: &Lab, ranks: u32, line: &str) -> Recorded {
        self.launch(lab, &format!("-n {ranks} {} {line}", recorder()))
    }

    /// With one recorder around the launcher.
    pub fn record_whole(self, lab: &Lab, ranks: u32, program: &str) -> Recorded {
        let line = format!("record -o run -- {} -n {ranks} {program}", self.tool("mpirun"));
        lab.finish(command(lab, Lab::PROGRAM, &line), Some(0))
    }
}

pub fn recorder() -> String {
    format!("{} record -o run", Lab::PROGRAM)
}

pub fn command(lab: &Lab, program: &str, line: &str) -> Command {
    let mut command = lab.command_of(program, line);
    command.envs(SETTINGS).env("TMPDIR", lab.path(""));
    command
}
