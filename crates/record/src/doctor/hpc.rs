//! MPI. Which library a program loads is known only when it runs, so this goes by the launcher.

use std::process::{Command, Stdio};

use super::Finding;

/// How the launchers of the libraries that the probe knows describe themselves.
const KNOWN: [(&str, &str); 4] = [
    ("Open MPI", "Open MPI"),
    ("OpenRTE", "Open MPI"),
    ("HYDRA", "MPICH or a relative"),
    ("Intel(R) MPI", "Intel MPI"),
];

pub fn examine() -> Vec<Finding> {
    let asked = Command::new("mpirun").arg("--version").stdin(Stdio::null()).output();
    let said = asked.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    let remedy = "nothing is needed if the program loads Open MPI, a relative of MPICH or MPI 5's standard ABI";
    vec![match said.map(|said| KNOWN.into_iter().find(|(sign, _)| said.contains(sign))) {
        Ok(Some((_, name))) => Finding::works("mpi", format!("mpirun is that of {name}")),
        Ok(None) => Finding::limited("mpi", "mpirun is of an unknown kind", remedy),
        Err(_) => Finding::unavailable("mpi", "there is no mpirun on PATH", remedy),
    }]
}
