//! Real MPI libraries give the messages and collectives that their programs were written to give.

mod check;
mod clocks;
mod launch;

use launch::{Mpi, command, recorder};

use crate::support::{Kind, Lab, Loss, build};

#[test]
fn every_pattern_is_matched_in_each_binary_interface() {
    for mpi in [Mpi::Open, Mpi::Mpich, Mpi::Standard] {
        let (lab, program) = (Lab::new(), mpi.program("patterns.c"));
        let run = mpi.record_whole(&lab, 3, &program);
        assert!(run.of(Kind::Mpi).iter().all(|call| !call.is_unfinished));
        check::all(&lab, 3);
        check::rows(&lab, "other", &["PeerRank", "Size"]);
        let labels = std::fs::read_to_string(lab.path("run.pcf")).unwrap();
        for (kind, name) in [("50000004", "MPI_Put"), ("50000005", "MPI_File_write_at_all")] {
            let mut blocks = labels.split("EVENT_TYPE");
            assert!(blocks.any(|block| block.contains(kind) && block.contains(name)), "{name}");
        }
    }
}

#[test]
fn each_fortran_binding_is_traced_once() {
    for (mpi, binding) in Mpi::DEBIAN
        .into_iter()
        .flat_map(|mpi| ["-DHEADER", "-DMODULE", "-DF08"].map(|flag| (mpi, flag)))
    {
        let (lab, flags) = (Lab::new(), [binding, "-w", "-fallow-argument-mismatch"]);
        let program = build::with(&mpi.tool("mpif90"), "mpi/binding.F90", None, &flags);
        mpi.record_each(&lab, 2, &program);
        check::all(&lab, 2);
    }
}

#[test]
fn the_library_that_mpi4py_loads_is_the_one_that_is_traced() {
    let (packages, script) =
        (build::packages(&["mpi4py==4.1.2"]), build::source("mpi/exchange.py"));
    // Another MPI comes first on the library path.
    let path = format!(
        "-e PYTHONPATH={},LD_LIBRARY_PATH={}/lib",
        packages.display(),
        Mpi::standard_folder()
    );
    for (mpi, library, name) in
        [(Mpi::Open, "libmpi.so.40", "Open"), (Mpi::Standard, "libmpi.so.12", "MPICH")]
    {
        let (lab, python) = (Lab::new(), build::python());
        let line = format!("{path},MPI4PY_LIBMPI={library} {python} {} {name}", script.display());
        let run = mpi.record_each(&lab, 2, &line);
        let properties = run.of(Kind::Property);
        let version = properties.iter().find(|span| span.name == "MPI library").unwrap();
        assert!(version.values[0].as_str().unwrap().starts_with(name));
        check::all(&lab, 2);
    }
}

#[test]
fn a_message_is_matched_whichever_thread_completes_it() {
    for mpi in Mpi::DEBIAN {
        let lab = Lab::new();
        mpi.record_each(&lab, 2, &mpi.scene("tasks"));
        check::messages(&lab);
        let found = &check::efficiency(&lab)["communication"]["messages"];
        assert!(found["matched"] == 10_000 && found["unmatched"] == 0, "{found}");
    }
}

#[test]
fn a_planted_imbalance_gives_its_load_balance_and_its_straggler() {
    let lab = Lab::new();
    Mpi::Open.record_each(&lab, 2, &Mpi::Open.scene("imbalance"));
    // One rank works twice as long as the other.
    let balance = check::planted(&lab)["load_balance"].as_f64().unwrap();
    assert!((balance - 0.75).abs() < 0.02, "{balance}");
    let said = lab.run("stragglers run.wakeline").exits(0).stdout;
    assert!(said.starts_with("Rank 1 "), "{said}");
}

#[test]
fn a_job_that_dies_shows_the_call_that_each_rank_was_in() {
    for (mpi, scene) in Mpi::DEBIAN.into_iter().flat_map(|mpi| [(mpi, "abort"), (mpi, "kill")]) {
        let (lab, launcher, program) = (Lab::new(), mpi.tool("mpirun"), mpi.scene(scene));
        let mut job = match scene {
            "abort" => {
                command(&lab, Lab::PROGRAM, &format!("record -o run {launcher} -n 3 {program}"))
            }
            _ => command(&lab, &launcher, &format!("-n 3 {} {program}", recorder())),
        };
        assert!(!job.output().unwrap().status.success());
        let run = lab.read();
        let rank =
            |pid| run.of(Kind::MpiRank).iter().find(|it| it.pid == pid).unwrap().values[0].clone();
        let open = run.of(Kind::Mpi).into_iter().filter(|call| call.is_unfinished);
        let mut open: Vec<_> =
            open.map(|call| format!("{} {}", rank(call.pid), call.name)).collect();
        open.sort();
        assert_eq!(
            open,
            ["0 MPI_Abort", "1 MPI_Recv", "2 MPI_Allreduce"][usize::from(scene == "kill")..],
            "{mpi:?}"
        );
        let said = lab.run("stragglers run.wakeline").exits(0).stdout;
        assert!(said.contains("MPI_Allreduce"), "{said}");
    }
}

#[test]
fn fruitless_polls_are_merged_and_counted() {
    let lab = Lab::new();
    let run = Mpi::Mpich.record_whole(&lab, 1, &Mpi::Mpich.scene("poll"));
    let spans = run.named("MPI_Iprobe").len();
    assert!(spans < 20_000);
    assert_eq!(lab.info()["notes"][Loss::MergedPolls.key()], 100_000 - spans);
}

#[test]
fn a_program_finds_just_the_mpi_that_it_has_and_an_unknown_one_is_left_alone() {
    let library =
        build::with("cc", "mpi/stranger.c", Some("odd.so"), &["-DLIBRARY", "-shared", "-fPIC"]);
    let line = format!("{} {library}", build::program("mpi/stranger.c"));
    let run = Lab::new().record(&line);
    assert_eq!(run.outcome().stdout, "0 0 0 21 0\n");
    assert!(run.outcome().stderr.contains("MPI is not traced: the library \"Odd MPI 1\""));
    assert!(run.of(Kind::Mpi).is_empty());
    assert!(!Lab::new().record(&format!("-t nvtx {line}")).outcome().stderr.contains("MPI"));
}

#[test]
fn openshmem_gives_targets_bytes_and_matched_collectives() {
    let (lab, program) = (Lab::new(), build::with("oshcc", "mpi/elements.c", None, &[]));
    // Without this, Debian's build crashes at its end, also when it is not recorded.
    Mpi::Open.launch(&lab, &format!("--mca memory ^patcher -n 3 {} {program}", recorder()));
    check::rows(&lab, "other", &["PeerRank", "Size"]);
    check::rows(&lab, "collective", &["RootRank", "CollSendSize", "CollRecvSize"]);
    let found = &check::efficiency(&lab)["communication"]["collectives"];
    assert!(found["matched"] == 5 && found["unmatched"] == 0, "{found}");
}

#[test]
fn threads_within_ranks_get_their_own_part_of_the_tree() {
    let lab = Lab::new();
    let line = format!("-t mpi,openmp -e OMP_WAIT_POLICY=passive {}", Mpi::Open.scene("hybrid"));
    Mpi::Open.record_each(&lab, 2, &line);
    let metrics = &check::planted(&lab);
    let is_near = |key: &str, wanted: f64| (metrics[key].as_f64().unwrap() - wanted).abs() < 0.02;
    assert!(is_near("mpi_load_balance", 1.0) && is_near("openmp_load_balance", 0.75), "{metrics}");
}
