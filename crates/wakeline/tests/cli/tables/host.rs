//! OS calls, OpenACC, OpenMP, CPU samples and file access.

use super::support::*;

#[test]
fn osrt_sum_counts_the_outermost_calls() {
    let table = stats("osrt_sum", |e| {
        three_and_one(["pthread_cond_wait", "fread"], |span, name| _ = e.os_call(span, name));
        e.os_call(202..208, "read").with("nestingLevel", 1);
    });
    table.has_header("H,Num Calls,S,Name");
    table.has_rows(&[format!("{THREE},pthread_cond_wait"), format!("{ONE},fread")]);
}

#[test]
fn openacc_sum_names_the_source_line_where_there_is_one() {
    let table = stats("openacc_sum", |e| {
        three_and_one([true, false], |span, has_file| match has_file {
            true => _ = e.openacc(span, "LAUNCH", 3, "Enqueue Launch"),
            false => _ = e.openacc(span, "OTHER", 1, "Device Init").with("srcFile", Cell::Null),
        });
    });
    table.has_header("H,Count,S,Name");
    table.has_rows(&[format!("{THREE},Enqueue Launch@solver.c:42"), format!("{ONE},Device Init")]);
}

#[test]
fn openmp_sum_covers_every_constructs_table() {
    let table = stats("openmp_sum", |e| {
        three_and_one([("PARALLEL", "Parallel"), ("TASK", "Task")], |span, (table, name)| {
            e.openmp(span, table, 1, name);
        });
    });
    table.has_header("H,Count,S,Name");
    table.has_rows(&[format!("{THREE},Parallel"), format!("{ONE},Task")]);
}

fn samples(e: &mut Export) {
    e.cpu_sample(10, 0, &["dot", "solve", "main"]).cpu_sample(20, 0, &["dot", "main"]);
    e.cpu_sample(30, 1, &["solve", "solve", "solve", "main"]).cpu_sample(40, 0, &["copy", "main"]);
}

#[test]
fn cpu_sample_sum_counts_a_recursive_function_once_for_each_sample() {
    stats("cpu_sample_sum", samples)
        .has_header("Self (%),Self Samples,Total (%),Total Samples,Function,Module")
        .has_rows(&[
            "50.0,2,50.0,2,dot,train",
            "25.0,1,50.0,2,solve,train",
            "25.0,1,25.0,1,copy,train",
            "0.0,0,100.0,4,main,train",
        ]);
}

#[test]
fn the_frames_of_a_sample_may_lie_anywhere_in_their_table() {
    let shuffled = stats("cpu_sample_sum", |e| {
        samples(e);
        e.sql(
            "CREATE TEMP TABLE frames AS SELECT * FROM SAMPLING_CALLCHAINS ORDER BY stackDepth DESC;
             DELETE FROM SAMPLING_CALLCHAINS; INSERT INTO SAMPLING_CALLCHAINS SELECT * FROM frames",
        );
    });
    assert_eq!(shuffled.rows, stats("cpu_sample_sum", samples).rows);
}

#[test]
fn a_filter_keeps_the_stacks_of_the_samples_that_it_keeps() {
    stats("cpu_sample_sum --filter-time 20/30", samples)
        .has_rows(&["100.0,1,100.0,1,dot,train", "0.0,0,100.0,1,main,train"]);
}

#[test]
fn file_io_sum_has_sizes_for_reads_and_writes() {
    let table = stats("file_io_sum", |e| {
        e.file(0..500, 1, "/data/shard.bin");
        three_and_one([3, 1], |span, kind| _ = e.file_access(span, 1, kind, 3000));
    });
    table.has_header("H,Count,S,Volume (MB),Bandwidth (MB/s),Operation,File");
    assert_eq!(table.rows[0].join(","), format!("{THREE},0.009,100000.000,Read,/data/shard.bin"));
    assert_eq!(table.pick("Total Time,Operation")[1..], ["10,Open"]);
    assert!([",", "n/a,n/a"].contains(&table.pick("Volume,Bandwidth")[1].as_str()), "{table:?}");
}

#[test]
fn file_io_sum_groups_by_path_and_operation() {
    let table = stats("file_io_sum", |e| {
        e.file(0..100, 1, "a").file(100..200, 2, "a").file(0..200, 3, "b");
        e.file_access(0..30, 1, 4, 10).file_access(110..140, 2, 4, 10);
        e.file_access(0..50, 3, 4, 10).file_access(190..195, 3, 2, 0);
    });
    let expected = ["60,2,Write,a", "50,1,Write,b", "5,1,Close,b"];
    assert_eq!(table.pick("Total Time,Count,Operation,File"), expected);
}
