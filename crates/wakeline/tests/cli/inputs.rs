//! Files, folders, globs and compression.

use crate::support::*;

fn two_ranks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("job/r0.sqlite", |e| tagged(e, "r0"));
    sandbox.export("job/r1.sqlite", |e| tagged(e, "r1"));
    sandbox
}

#[test]
fn files_folders_and_globs_give_the_same_trace() {
    let sandbox = two_ranks();
    assert_eq!(sandbox.convert("job").kernels(), [(1, "r0"), (2, "r1")]);
    let expected = sandbox.trace_files("out");
    for inputs in ["job/r0.sqlite job/r1.sqlite", "job/", "job/*.sqlite", "j*/r[01].sqlit?"] {
        sandbox.convert(inputs);
        assert!(sandbox.trace_files("out") == expected, "{inputs}");
    }
}

#[test]
fn a_file_that_is_named_twice_is_one_rank() {
    let sandbox = two_ranks();
    std::os::unix::fs::symlink("job/r0.sqlite", sandbox.path("link.sqlite")).unwrap();
    assert_eq!(sandbox.convert("job ./job/r0.sqlite link.sqlite").tasks.len(), 2);
}

#[test]
fn a_name_that_looks_like_a_glob_is_first_a_file() {
    let sandbox = Sandbox::new();
    sandbox.export("r[0].sqlite", |e| tagged(e, "literal"));
    sandbox.export("r0.sqlite", |e| tagged(e, "pattern"));
    assert_eq!(sandbox.convert("r[0].sqlite").labels(KERNEL), ["literal"]);
}

#[test]
fn logs_and_earlier_traces_in_a_folder_are_passed_over() {
    let sandbox = two_ranks();
    sandbox.write("job/slurm-1.out", "done\n").write("job/slurm-1.err", "");
    sandbox.write("job/old.log.gz", pack::gzip(b"done\n"));
    for output in ["job/first.prv", "job/second.prv.gz", "job/third.prv"] {
        let trace = sandbox.checked(output, sandbox.run(&format!("convert -o {output} job")));
        assert_eq!(trace.tasks.len(), 2);
    }
}

#[test]
fn an_export_is_recognised_by_its_content() {
    let sandbox = Sandbox::new();
    sandbox.export("job/rank0", |e| tagged(e, "bare")).export("job/rank1.gz", |e| tagged(e, "gz"));
    assert_eq!(sandbox.convert("job/rank0 job/rank1.gz").labels(KERNEL), ["bare", "gz"]);
    assert_eq!(sandbox.convert("job").labels(KERNEL), ["bare", "gz"]);
}

#[test]
fn compression_is_recognised_by_its_content() {
    let sandbox = Sandbox::new();
    let export = sandbox.export("a.sqlite", |e| tagged(e, "gemm")).read("a.sqlite");
    sandbox.convert("a.sqlite");
    let expected = sandbox.trace_files("out");
    for (extension, pack) in pack::FORMATS {
        for name in [format!("{extension}/a.sqlite.{extension}"), format!("{extension}.sqlite")] {
            sandbox.write(&name, pack(&export)).convert(&name);
            assert!(sandbox.trace_files("out") == expected, "{name}");
        }
        assert_eq!(sandbox.convert(extension).labels(KERNEL), ["gemm"]);
    }
}

#[test]
fn a_file_of_several_compressed_streams_is_read_to_its_end() {
    let sandbox = Sandbox::new();
    let export = sandbox.export("a.sqlite", |e| tagged(e, "gemm")).take("a.sqlite");
    for (extension, pack) in pack::FORMATS {
        sandbox.write(extension, export.chunks(5000).flat_map(pack).collect::<Vec<_>>());
        assert_eq!(sandbox.convert(extension).labels(KERNEL), ["gemm"]);
    }
}

#[test]
fn inputs_and_their_folder_are_left_as_they_were() {
    let sandbox = two_ranks();
    sandbox.write("job/r1.sqlite.gz", pack::gzip(&sandbox.take("job/r1.sqlite")));
    let before = sandbox.read("job/r0.sqlite");
    sandbox.convert("job");
    assert_eq!(sandbox.files("job"), ["r0.sqlite", "r1.sqlite.gz"]);
    assert!(sandbox.read("job/r0.sqlite") == before);
}

#[test]
fn inputs_that_give_no_file_are_named() {
    let sandbox = two_ranks();
    sandbox.write("logs/a.txt", "text").place("hollow/x");
    for input in ["absent.sqlite", "job/*.nothing", "logs", "hollow"] {
        sandbox.refuses(input, 1, &[input]);
    }
    sandbox.refuses("job absent.sqlite", 1, &["absent.sqlite"]);
}

#[test]
fn the_scratch_folder_can_be_chosen_and_is_left_empty() {
    let sandbox = two_ranks();
    sandbox.write("a.gz", pack::gzip(&sandbox.read("job/r0.sqlite"))).place("scratch/x");
    std::fs::remove_dir(sandbox.path("../tmp")).unwrap();
    assert_eq!(sandbox.convert("a.gz --scratch scratch").labels(KERNEL), ["r0"]);
    assert_eq!(sandbox.files("scratch"), [""; 0]);
}
