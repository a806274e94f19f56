//! Which processes are ranks, and their order.

use crate::support::*;

/// Two reports whose names are in the opposite order to their ranks. `describe` gets the rank.
#[track_caller]
fn assert_gives_rank(describe: impl Fn(&mut Export, i64)) {
    let sandbox = Sandbox::new();
    for (file, rank) in [("a", 10), ("b", 9)] {
        sandbox.export(&format!("job/{file}.sqlite"), |e| {
            describe(e, rank);
            tagged(e, &format!("rank {rank}"));
        });
    }
    assert_eq!(sandbox.convert("job").kernels(), [(1, "rank 9"), (2, "rank 10")]);
    let info = sandbox.info("job");
    assert_eq!([&info["ranks"][0]["rank"], &info["ranks"][1]["rank"]], [9, 10]);
}

#[test]
fn mpi_outranks_the_environment() {
    assert_gives_rank(|e, rank| {
        let wrong = (20 - rank).to_string();
        e.mpi_rank(rank, 16).environment(&[("OMPI_COMM_WORLD_RANK", &wrong)]);
    });
}

#[test]
fn each_launcher_variable_gives_a_rank() {
    for name in ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "RANK", "SLURM_PROCID"] {
        assert_gives_rank(|e, rank| _ = e.environment(&[("A", "b"), (name, &rank.to_string())]));
    }
}

#[test]
fn slurm_and_thread_names_may_be_wrong() {
    assert_gives_rank(|e, rank| {
        e.environment(&[("SLURM_PROCID", "0"), ("PMIX_RANK", &rank.to_string())]);
        e.thread_name("MPI Rank 0");
    });
}

#[test]
fn a_variable_that_is_the_same_everywhere_yields_to_one_that_differs() {
    assert_gives_rank(|e, rank| {
        e.environment(&[("RANK", "0"), ("SLURM_PROCID", &rank.to_string())]);
    });
}

#[test]
fn a_variable_is_matched_by_its_whole_name() {
    assert_gives_rank(|e, rank| {
        let (wrong, right) = ((20 - rank).to_string(), rank.to_string());
        e.environment(&[("LOCAL_RANK", &wrong), ("RANK_FILE", &wrong), ("RANK", &right)]);
    });
}

#[test]
fn old_environments_are_joined_by_nul() {
    assert_gives_rank(|e, rank| {
        let text = format!("HOME=/home/a\0LS=a;PMI_RANK={}\0PMI_RANK={rank}\0Z=1", 20 - rank);
        e.exporter("2022.2.1.0", "2.9.0").system_setting("DeviceEnvironment", &text);
    });
}

#[test]
fn values_may_hold_semicolons_and_newlines() {
    assert_gives_rank(|e, rank| {
        let function = "() { a=1;\n b;\n}";
        e.environment(&[("LS_COLORS", "di=01;34"), ("F", function), ("RANK", &rank.to_string())]);
    });
}

#[test]
fn windows_has_its_variables_in_the_capture_settings() {
    assert_gives_rank(|e, rank| {
        e.capture_variable("Path", "C:\\a;C:\\b").capture_variable("PMI_RANK", &rank.to_string());
    });
}

#[test]
fn without_ranks_files_go_in_natural_order() {
    let sandbox = Sandbox::new();
    for name in ["r10", "r2", "r1"] {
        sandbox.export(&format!("job/{name}.sqlite"), |e| tagged(e, name));
    }
    let expected = [(1, "r1"), (2, "r2"), (3, "r10")];
    assert_eq!(sandbox.convert("job").kernels(), expected);
    // This is the order in which a shell expands `job/*`.
    assert_eq!(sandbox.convert("job/r1.sqlite job/r10.sqlite job/r2.sqlite").kernels(), expected);
}

#[test]
fn ranks_that_repeat_or_make_no_sense_merge_nothing() {
    for values in [["0", "0"], ["-1", "x"], ["99999999999999999999", ""]] {
        let sandbox = Sandbox::new();
        for (name, value) in ["a", "b"].into_iter().zip(values) {
            let path = format!("job/{name}.sqlite");
            sandbox.export(&path, |e| tagged(e.environment(&[("SLURM_PROCID", value)]), name));
        }
        assert_eq!(sandbox.convert("job").kernels(), [(1, "a"), (2, "b")], "{values:?}");
    }
}

#[test]
fn one_pid_on_two_hosts_is_two_ranks() {
    let sandbox = Sandbox::new();
    for host in ["a", "b"] {
        sandbox.export(&format!("job/{host}.sqlite"), |e| {
            tagged(e.host(host).thread_name(host).range(0..200, host), host);
        });
    }
    let trace = sandbox.convert("job");
    assert_eq!(trace.kernels(), [(1, "a"), (2, "b")]);
    assert_eq!(trace.rows_of(RANGE), ["a (1.1.1)", "b (1.2.1)"]);
    let lines: Vec<_> = trace.messages.iter().map(|line| (line.from.0, line.to.0)).collect();
    assert_eq!(lines, [(1, 1), (2, 2)]);
}

#[test]
fn processes_of_one_report_go_by_pid_and_ignore_the_launchers_rank() {
    let trace = convert(|e| {
        e.environment(&[("SLURM_PROCID", "0")]);
        tagged(e.on_thread(300, 300), "second");
        tagged(e.on_thread(200, 200), "first");
    });
    assert_eq!(trace.kernels(), [(1, "first"), (2, "second")]);
}

#[test]
fn mpi_ranks_interleave_across_reports() {
    let sandbox = Sandbox::new();
    for (host, ranks) in [("a", [2, 0]), ("b", [1, 3])] {
        sandbox.export(&format!("job/{host}.sqlite"), |e| {
            e.host(host);
            for (pid, rank) in (100..).zip(ranks) {
                tagged(e.on_thread(pid, pid).mpi_rank(rank, 4), &rank.to_string());
            }
        });
    }
    let trace = sandbox.convert("job");
    assert_eq!(trace.kernels(), [(1, "0"), (2, "1"), (3, "2"), (4, "3")]);
    assert_eq!(trace.tasks.iter().map(|task| task.node).collect::<Vec<_>>(), [1, 2, 1, 2]);
}

#[test]
fn a_helper_process_keeps_its_events_but_is_no_rank() {
    let trace = convert(|e| {
        e.on_thread(50, 50).process_name("torchrun").cuda_call(0..5, "cuInit", 1);
        tagged(e.on_thread(100, 100), "gemm");
    });
    assert_eq!(trace.tasks.len(), 1);
    assert_eq!(trace.rows_of(CUDA_CALL), ["torchrun pid 50 (1.1.3)", "THREAD 1.1.1"]);
    assert_eq!(trace.messages.iter().map(|line| line.physical_send).collect::<Vec<_>>(), [100]);
}

#[test]
fn without_gpu_work_or_mpi_every_process_is_a_rank() {
    let trace = convert(|e| {
        e.range(0..10, "first").on_thread(200, 200).range(0..10, "second");
    });
    assert_eq!(trace.map(RANGE, |range| range.task), [1, 2]);
}
