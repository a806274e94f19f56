//! Calls to the operating system: their counts, files and bytes, and that they work as before.

use std::collections::BTreeMap;

use crate::cuda::toolkit::traced;
use crate::support::{Kind, Lab, build};

fn threads(case: &str) -> String {
    format!("{} {case}", build::program("cpu/threads.cpp"))
}

#[test]
fn direct_calls_agree_with_strace_under_all_their_names() {
    let hardened = ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"];
    for (flags, read, pread) in
        [(&[][..], "read", "pread"), (&hardened, "__read_chk", "__pread64_chk")]
    {
        let (lab, program) = (Lab::new(), build::with("cc", "cpu/io.c", None, flags));
        let counted = |rounds: usize| -> BTreeMap<String, u64> {
            let line = format!("-c -U name,calls -o counts {program} {}", "x".repeat(rounds + 1));
            build::run(&mut lab.command_of("strace", &line));
            let counts = std::fs::read_to_string(lab.path("counts")).unwrap();
            let rows = counts.lines().filter_map(|line| line.split_once(' '));
            rows.filter_map(|(name, calls)| Some((name.into(), calls.trim().parse().ok()?)))
                .collect()
        };
        // The loader makes calls too.
        let (without, with) = (counted(0), counted(13));
        lab.record(&format!("--osrt-threshold 0 {program} {}", "x".repeat(14)));
        let mut ours = BTreeMap::new();
        for row in lab.table("osrt_sum") {
            let name = match row["Name"].as_str().unwrap() {
                name if name == read => "read",
                name if name == pread => "pread64",
                "pwrite" | "pwrite64" => "pwrite64",
                "open" | "open64" => "openat",
                name => name,
            };
            ours.insert(name.to_owned(), row["Num Calls"].as_u64().unwrap());
        }
        let theirs =
            with.into_iter().map(|(name, calls)| (calls - without.get(&name).unwrap_or(&0), name));
        let theirs =
            theirs.filter(|(calls, name)| *calls > 0 && name != "lseek" && name != "total");
        assert_eq!(ours, theirs.map(|(calls, name)| (name, calls)).collect());
        assert_eq!(ours.len(), 9);
    }
}

#[test]
fn files_and_sockets_have_their_names_and_bytes() {
    let (lab, program) = (Lab::new(), build::program("cpu/io.c"));
    let run = lab.record(&format!("--osrt-threshold 0 {program}"));
    let bytes = |part: &str, operation: u64| -> u64 {
        let accesses = run.of(Kind::FileAccess).into_iter();
        let chosen = accesses.filter(|one| one.name.contains(part) && one.values[0] == operation);
        chosen.map(|one| one.values[1].as_u64().unwrap()).sum()
    };
    let size = lab.path("stream").metadata().unwrap().len();
    assert_eq!([bytes("/stream", 3), bytes("/stream", 4)], [size; 2]);
    assert_eq!([bytes("socket:", 3), bytes("socket:", 4), bytes("/other", 4)], [77, 77, 3]);
    assert_eq!(run.only("absent").values[0], 1);
    let rows = lab.table("file_io_sum");
    let row = rows.iter().find(|row| {
        row["Operation"] == "Write" && row["File"].as_str().unwrap().ends_with("/stream")
    });
    assert!((row.unwrap()["Volume (MB)"].as_f64().unwrap() - 0.15).abs() < 0.001);
    for output in ["run.prv", "run.otf2"] {
        lab.run(&format!("convert -o {output} run.wakeline")).exits(0);
    }

    // Only the calls that have to fill the buffer are timed, and they have all the bytes.
    let run = lab.record(&format!("--osrt-threshold 1 {program}"));
    let reads = run
        .of(Kind::FileAccess)
        .into_iter()
        .filter(|one| one.name.ends_with("/lines") && one.values[0] == 3);
    assert_eq!(reads.map(|one| one.values[1].as_u64().unwrap()).sum::<u64>(), 110_000);
    let line_calls = run.names(Kind::OsCall).into_iter().filter(|name| name.contains("get"));
    assert!(line_calls.count() < 200);

    let run = lab.record(&format!("--osrt-threshold 25000000 --osrt-file-access=false {program}"));
    assert!(run.of(Kind::OsCall).iter().all(|call| call.end - call.start > 24_000_000));
    assert_eq!((run.named("nanosleep").len(), run.of(Kind::FileAccess).len()), (1, 0));
    assert!(lab.record(&format!("-t nvtx {program}")).of(Kind::OsCall).is_empty());
}

#[test]
fn only_a_contended_lock_is_recorded_and_later_names_show() {
    let lab = Lab::new();
    let run = lab.record(&format!("-s none --osrt-threshold 1 {}", threads("locks")));
    let (wait, sleep) = (run.only("pthread_mutex_lock"), run.only("usleep"));
    assert!(wait.tid != sleep.tid && wait.start < sleep.start && sleep.end < wait.end);
    lab.run("convert -o run.prv run.wakeline").exits(0);
    let rows = std::fs::read_to_string(lab.path("run.row")).unwrap();
    assert!(rows.contains("waiter") && rows.contains("holder"), "{rows}");
}

#[test]
fn old_and_new_conditions_work() {
    for flag in ["-DNEW_CONDITIONS", "-DOLD_CONDITIONS"]
        .iter()
        .take(1 + cfg!(target_arch = "x86_64") as usize)
    {
        let program = build::with("c++", "cpu/threads.cpp", None, &["-pthread", flag]);
        let run = Lab::new().record(&format!("{program} conditions"));
        assert!(!run.only("pthread_cond_wait").is_unfinished);
    }
}

#[test]
fn cancellation_exceptions_handlers_and_special_locks_are_unharmed() {
    let lab = Lab::new();
    for threshold in [0, 1000] {
        for case in ["special", "unwinding", "handlers"] {
            let run = lab.record(&format!("--osrt-threshold {threshold} {}", threads(case)));
            run.outcome().prints(&["done"]);
            assert!(run.of(Kind::OsCall).iter().all(|call| !call.is_unfinished), "{case}");
            let is_nested = run.named("usleep").iter().any(|call| call.values[0] == 1);
            assert_eq!(is_nested, case == "handlers", "{case}");
        }
    }
}

#[test]
fn allocators_that_take_locks_are_unharmed() {
    let lab = Lab::new();
    let run = lab.record(&format!("-e LD_PRELOAD=libjemalloc.so.2 {}", threads("allocations")));
    assert!(!run.outcome().prints(&["done"]).stderr.contains("cannot be preloaded"));
    let own = build::with("c++", "cpu/threads.cpp", None, &["-pthread", "-DOWN_MALLOC"]);
    let run = lab.record(&format!("--osrt-threshold 0 {own} allocations"));
    run.outcome().prints(&["done"]);
    assert!(run.named("pthread_mutex_lock").len() > 8 * 4999);
}

#[test]
fn a_thread_that_is_killed_in_a_call_shows_it() {
    let lab = Lab::new();
    let run = lab.finish(lab.command(&format!("record -o run {}", threads("killed"))), None);
    assert!(run.only("pthread_mutex_lock").is_unfinished);
}

#[test]
fn a_gpu_that_waits_for_a_read_is_found() {
    let lab = Lab::new();
    lab.record(&traced("", "launch first sync read launch second sync"));
    let rows = lab.json("analyze -q -f json -r io_starved run.wakeline");
    assert!(rows[0]["I/O Time (ns)"].as_u64().unwrap() > 200_000_000, "{rows}");
}
