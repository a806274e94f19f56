//! A recording that the first version wrote still opens whole.

use crate::support::Lab;

/// Laid out from the manual by other code than ours, with one event of each kind, and never to be
/// written again. Its first chunk lists `step` as open, its last `poll`, and it has no end.
const VERSION_1: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1-program.wakeline");

/// Each table's columns after `start_ns` and `duration_ns`, and its rows.
const TABLES: [(&str, &str, &str); 20] = [
    (
        "nvtx",
        "name, kind, domain, changes_thread",
        "10,890,step,nvtx_pushpop,solver,0 20,10,load,nvtx_startend,n/a,1 35,0,here,nvtx_mark,n/a,0 450,10,solve(),nvtx_pushpop,Function,0",
    ),
    ("nvtx WHERE name = 'step'", "payload ->> 'category', payload ->> 'size'", "10,890,linear,2.5"),
    ("osrt", "name, kind", "40,10,read,osrt 51,4,pthread_join,pthread 910,n/a,poll,osrt"),
    ("file_access", "name, operation, bytes", "40,10,/data/a,Read,4096"),
    ("cuda_api", "name, correlation_id", "60,10,cudaLaunchKernel,11"),
    (
        "kernel",
        "full_name, stream, correlation_id, grid_y, block_x, registers, dynamic_shared_bytes",
        "80,100,saxpy(float*),7,11,2,128,24,32",
    ),
    (
        "memcpy",
        "bytes, direction, source_memory, destination_memory",
        "200,20,1024,Host-to-Device,Pageable,Device",
    ),
    ("memset", "bytes", "230,10,64"),
    ("graph", "graph_id, exec_id", "250,10,3,4"),
    ("sync", "correlation_id", "270,10,15"),
    ("memory_usage", "bytes, address, is_release", "290,0,512,4096,0"),
    ("gpu_page_fault", "address, faults", "295,0,8192,3"),
    ("cublas", "name", "300,10,cublasSgemm"),
    ("cudnn", "name", "320,10,cudnnConvolutionForward"),
    (
        "cpu_sample JOIN stack_frame USING (sample_id)",
        "name, depth, module",
        "340,0,leaf(),0,app 340,0,main,1,app",
    ),
    ("sched", "kind, cpu", "345,0,sched,1 350,0,sched_out,1"),
    ("mpi", "name, communicator, peer, tag, bytes", "360,10,MPI_Send,9,0,5,80"),
    ("openmp", "name, construct", "380,10,solve,Parallel"),
    ("openacc", "name, location, function, line", "400,10,Launch,a.c:3,f,3"),
    ("cpu_counters", "name, whole_value", "440,0,cycles,99"),
];

#[test]
fn a_programs_recording_of_format_1_opens() {
    let lab = Lab::new();
    std::os::unix::fs::symlink(VERSION_1, lab.path("run.wakeline")).unwrap();
    for (table, columns, expected) in TABLES {
        let query = format!("SELECT start_ns, duration_ns, {columns} FROM {table} ORDER BY 1, 3");
        let printed =
            lab.command("sql -q -f csv").args([&query, "run.wakeline"]).output().unwrap().stdout;
        let rows: Vec<_> = str::from_utf8(&printed).unwrap().lines().skip(1).collect();
        assert_eq!(rows.join(" "), expected, "{table}");
    }
    let info = lab.info();
    assert_eq!(info["notes"], serde_json::json!({ "buffer_full": 6 }));
    assert_eq!(
        (&info["hosts"][0]["name"], &info["hosts"][0]["devices"][0]["name"]),
        (&"node1".into(), &"A100".into())
    );
    assert_eq!(info["diagnostics"][0]["text"], "something was odd");
}
