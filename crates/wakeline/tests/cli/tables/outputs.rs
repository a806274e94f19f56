//! Where tables go: standard output, files and commands.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::support::*;

fn small() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("in/run.1.sqlite", |e| tagged(e.range(0..200, "a/b"), "gemm"));
    sandbox
}

/// Its cuda_api_trace is larger than a pipe's buffer.
fn large() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .export("in/a.sqlite", |e| (0..4000).for_each(|n| _ = e.cuda_call(n..n + 1, "cuInit", n)));
    sandbox
}

fn written(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files(".").into_iter().filter(|name| !name.ends_with(".sqlite")).collect()
}

#[test]
fn a_file_is_named_by_its_report_arguments_filter_and_format() {
    for (options, name) in [
        ("-r cuda_gpu_sum:nvtx-name:base -o out", "out_cuda_gpu_sum_nvtx-name_base.csv"),
        ("-r nvtx_sum -o out --filter-nvtx a/b/0", "out_nvtx_sum_nvtx=a-b-0.csv"),
        ("-r nvtx_sum -o out -f table", "out_nvtx_sum.txt"),
        ("-r nvtx_sum -o out -f tsv:nohdr", "out_nvtx_sum.tsv"),
        ("-r nvtx_sum -o out -f hdoc", "out_nvtx_sum.html"),
        ("--report=nvtx_sum --output=. --format=json", "in/run.1_nvtx_sum.json"),
    ] {
        let sandbox = small();
        sandbox.run(&format!("stats in/run.1.sqlite {options}")).exits(0);
        assert_eq!(written(&sandbox), [name]);
    }
}

#[test]
fn several_inputs_have_the_default_base_job() {
    let sandbox = small();
    sandbox.export("in/b.sqlite", |e| tagged(e, "relu"));
    sandbox.run("stats in/run.1.sqlite in/b.sqlite -r nvtx_sum -o .").exits(0);
    assert_eq!(written(&sandbox), ["job_nvtx_sum.csv"]);
}

#[test]
fn a_short_list_repeats_its_last_item() {
    let sandbox = small();
    let line =
        "stats in -r nvtx_sum,cuda_api_sum -r cuda_gpu_sum,nvtx_kern_sum -f .,json -f tsv -o -,a,b";
    let outcome = sandbox.run(line).exits(0);
    assert!(!outcome.prints(&["PushPop"]).stdout.contains("gemm"));
    let expected = ["a_cuda_api_sum.json", "b_cuda_gpu_sum.tsv", "b_nvtx_kern_sum.tsv"];
    assert_eq!(written(&sandbox), expected);
}

#[test]
fn a_file_holds_the_table_alone_or_without_data_its_header() {
    let sandbox = small();
    sandbox.run("stats in -r nvtx_sum,osrt_sum,osrt_sum -f csv,csv,json -o out").exits(0);
    assert_eq!(sandbox.table_in("out_nvtx_sum.csv").pick("Total Time,Range"), ["200,:a/b"]);
    sandbox.table_in("out_osrt_sum.csv").has_header("H,Num Calls,S,Name").has_rows(&[""; 0]);
    assert_eq!(sandbox.text("out_osrt_sum.json").replace(char::is_whitespace, ""), "[]");
}

#[test]
fn an_existing_file_is_kept_unless_forced() {
    let sandbox = small();
    let run = |option: &str| {
        let line = format!("stats -r nvtx_sum,cuda_api_sum -o out {option} in");
        sandbox.write("out_cuda_api_sum.csv", "mine").run(&line)
    };
    for option in ["", "--force-overwrite=false", "--force-overwrite false"] {
        run(option).exits(1).says(&["out_cuda_api_sum.csv", "--force-overwrite"]);
        assert_eq!(written(&sandbox), ["out_cuda_api_sum.csv"]);
        assert_eq!(sandbox.text("out_cuda_api_sum.csv"), "mine");
    }
    for option in ["--force-overwrite=true", "--force-overwrite true", "--force-overwrite"] {
        run(option).exits(0);
        assert_eq!(sandbox.table_in("out_cuda_api_sum.csv").rows.len(), 1, "{option}");
    }
}

#[test]
fn a_full_disk_leaves_no_part_of_a_file_and_keeps_the_old_one() {
    let sandbox = large();
    let line = "stats in -r cuda_api_trace -o out --force-overwrite=true";
    sandbox.write("out_cuda_api_trace.csv", "mine");
    sandbox.run_after("ulimit -f 32", line).exits(1).says(&["out_cuda_api_trace.csv"]);
    assert_eq!(written(&sandbox), ["out_cuda_api_trace.csv"]);
    assert_eq!(sandbox.text("out_cuda_api_trace.csv"), "mine");
}

fn through(sandbox: &Sandbox, script: &str, arguments: &str) -> Outcome {
    let mut command =
        sandbox.write("../bin/script", script).command("stats in -q -r cuda_api_trace -o");
    Outcome::new(command.arg(format!("@/bin/sh ../bin/script {arguments}")).output().unwrap())
}

#[test]
fn a_command_gets_csv_and_its_arguments_without_a_shell() {
    let sandbox = small();
    let outcome = through(&sandbox, r#"echo "$#|$1|$2"; /bin/cat"#, "$HOME  ;*").exits(0);
    let (arguments, csv) = outcome.stdout.split_once('\n').unwrap();
    assert_eq!(arguments, "2|$HOME|;*");
    assert_eq!(Table::parse(csv).pick("Name"), ["cudaLaunchKernel"]);
}

#[test]
fn a_command_may_leave_early_but_not_fail() {
    let sandbox = large();
    through(&sandbox, r#"read -r line; echo "$line""#, "").exits(0).prints(&["Start (ns)"]);
    through(&sandbox, "exit 3", "").exits(1).says(&["/bin/sh"]);
    sandbox.run("stats in -r cuda_api_sum -o @absent").exits(1).says(&["absent"]);
}

#[test]
fn a_reader_that_leaves_early_is_no_error_and_files_are_still_written() {
    let sandbox = large();
    let mut command = sandbox.command("stats in -r cuda_api_trace,cuda_api_sum -o - -o out");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().is_some());
    let outcome = Outcome::new(child.wait_with_output().unwrap()).exits(0);
    assert!(!outcome.stderr.to_lowercase().contains("pipe"), "{}", outcome.stderr);
    assert_eq!(sandbox.table_in("out_cuda_api_sum.csv").pick("Num Calls"), ["4000"]);
}

#[test]
fn files_and_commands_get_long_names_whole() {
    let name = format!("void ns::kernel({}int)", "ns::argument *, ".repeat(400));
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, &name));
    for format in ["column", "table", "csv", "tsv", "json", "hdoc", "htable"] {
        let line =
            format!("stats a.sqlite -r cuda_gpu_sum,cuda_gpu_sum -f {format} -o out,@/bin/cat");
        assert!(sandbox.run(&line).exits(0).stdout.contains(&name), "{format}");
        let file = String::from_utf8(sandbox.take(&written(&sandbox)[0])).unwrap();
        assert!(file.contains(&name), "{format}");
    }
}
