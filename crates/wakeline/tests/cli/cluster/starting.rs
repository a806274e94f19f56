//! The command line, and finding MPI.

use super::*;

#[test]
fn help_needs_no_mpi_and_is_printed_once() {
    let sandbox = Sandbox::new();
    let mut alone = sandbox.command_of(PROGRAM, "--help");
    let help = Outcome::new(alone.env("WAKELINE_MPI_LIBRARY", "none").output().unwrap()).exits(0);
    help.prints(&["mpirun -n 64 wakeline-mpi stats", "stragglers"]);
    assert!(!help.stdout.contains("doctor"));
    assert_eq!(sandbox.run_team((MPICH, 3), "--help").exits(0).stdout, help.stdout);
}

#[test]
fn other_commands_are_refused_once() {
    let outcome = Sandbox::new().run_team((MPICH, 3), "view job").exits(2);
    assert_eq!(outcome.stderr, "error: view does not run over MPI\nhelp: use `wakeline view`\n");
}

#[test]
fn a_library_that_is_missing_or_another_launchers_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 4);
    let wrong = [
        ("/nowhere/libmpi.so", "cannot use the MPI library"),
        ("libm.so.6", "it has no MPI_"),
        ("libmpich.so.12", "2 processes were launched, but MPICH"),
    ];
    for (library, cause) in wrong {
        let mut job = sandbox.team((OPEN_MPI, 2), "stats job");
        let outcome = Outcome::new(job.env("WAKELINE_MPI_LIBRARY", library).output().unwrap());
        assert_eq!(outcome.stderr.matches(cause).count(), 1, "{}", outcome.stderr);
        assert_eq!(outcome.exits(1).stdout, "");
    }
}

#[test]
fn the_plain_program_links_no_mpi() {
    let linked = Command::new("ldd").arg(env!("CARGO_BIN_EXE_wakeline")).output().unwrap();
    let linked = String::from_utf8(linked.stdout).unwrap();
    assert!(linked.contains("libc.so") && !linked.contains("mpi"), "{linked}");
}
