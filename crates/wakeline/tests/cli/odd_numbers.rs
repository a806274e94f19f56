//! Numbers that Paraver cannot hold, in columns that are written as values, types or tags.

use rusqlite::Connection;

use crate::support::*;

/// Sets each of `columns` in turn throughout a rank of the demo job. The trace must stay valid.
#[track_caller]
fn assert_survives(table: &str, columns: &str) {
    let sandbox = Sandbox::new();
    let sound = sandbox.job(1, 1).read("job/rank-0000.sqlite");
    let mut faults = Vec::new();
    for column in columns.split(' ') {
        for number in [-7, i64::from(u32::MAX), i64::MAX] {
            let database = Connection::open(sandbox.write("a", &sound).path("a")).unwrap();
            let update =
                format!("PRAGMA synchronous = OFF; UPDATE {table} SET {column} = {number}");
            database.execute_batch(&update).unwrap();
            let output = sandbox.command("convert -q --force -o out.prv a").output().unwrap();
            let fault = if output.status.success() {
                let breaches = wakeline_prv_check::check_only(&sandbox.path("out.prv")).err();
                breaches.map(|breaches| breaches[0].to_string())
            } else {
                Some(String::from_utf8_lossy(&output.stderr).into_owned())
            };
            faults.extend(fault.map(|fault| format!("{column} = {number}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{table}: {faults:#?}");
}

#[test]
fn in_kernels() {
    let columns = "gridX localMemoryTotal correlationId graphNodeId deviceId streamId";
    assert_survives("CUPTI_ACTIVITY_KIND_KERNEL", columns);
}

#[test]
fn in_copies() {
    assert_survives("CUPTI_ACTIVITY_KIND_MEMCPY", "bytes copyKind");
}

#[test]
fn in_graphs() {
    assert_survives("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "graphId graphExecId");
}

#[test]
fn in_allocations() {
    assert_survives("CUDA_GPU_MEMORY_USAGE_EVENTS", "bytes");
}

#[test]
fn in_messages() {
    assert_survives("MPI_P2P_EVENTS", "size tag remoteRank");
}

#[test]
fn in_collectives() {
    assert_survives("MPI_COLLECTIVES_EVENTS", "size recvSize rootRank");
}

#[test]
fn in_communicators() {
    assert_survives("MPI_COMMUNICATORS", "size localRank");
}

#[test]
fn in_openacc() {
    assert_survives("CUPTI_ACTIVITY_KIND_OPENACC_DATA", "eventKind bytes");
}

#[test]
fn in_openmp() {
    assert_survives("OPENMP_EVENT_KIND_TASK", "kind");
}

#[test]
fn in_scheduling() {
    assert_survives("SCHED_EVENTS", "cpu");
}

#[test]
fn in_gpu_metrics() {
    assert_survives("GPU_METRICS", "metricId value");
}
