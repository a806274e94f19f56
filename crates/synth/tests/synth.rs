use std::fs;
use std::path::Path;

use rusqlite::Connection;
use wakeline_synth::{Export, Job, write_job};

fn numbers(path: &Path, sql: &str) -> Vec<i64> {
    let connection = Connection::open(path).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// `sql` gives times of one report; the result is on the wall clock.
fn wall_times(path: &Path, sql: &str) -> Vec<i64> {
    let start = numbers(path, "SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME")[0];
    numbers(path, sql).iter().map(|time| start + time).collect()
}

#[test]
fn only_used_tables_exist_and_strings_are_stored_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.sqlite");
    let mut export = Export::create(&path).unwrap();
    export.kernel(1..2, "gemm", 1).kernel(3..4, "gemm", 2).with("gridX", 9);
    export.finish().unwrap();
    assert_eq!(numbers(&path, "SELECT gridX FROM CUPTI_ACTIVITY_KIND_KERNEL"), [1, 9]);
    assert_eq!(numbers(&path, "SELECT count(*) FROM StringIds"), [1]);
    assert_eq!(numbers(&path, "SELECT count(*) FROM sqlite_master WHERE name LIKE 'NVTX%'"), [0]);
}

#[test]
fn a_misspelt_column_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut export = Export::create(&folder.path().join("a.sqlite")).unwrap();
    export.kernel(1..2, "gemm", 1).with("gridW", 9).mark(5, "later");
    assert!(export.finish().unwrap_err().to_string().contains("gridW"));
}

#[test]
fn a_job_is_the_same_every_time() {
    for (ranks, steps) in [(1, 0), (1, 2), (5, 2)] {
        let [first, second] = [(); 2].map(|()| {
            let folder = tempfile::tempdir().unwrap();
            let paths = write_job(folder.path(), &Job { ranks, steps }).unwrap();
            paths.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>()
        });
        assert_eq!(first.len(), ranks);
        assert!(first == second);
    }
}

#[test]
fn effects_follow_their_causes() {
    let folder = tempfile::tempdir().unwrap();
    let paths = write_job(folder.path(), &Job { ranks: 4, steps: 30 }).unwrap();
    let reduced = "SELECT end FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE streamId = 20";
    for (rank, path) in paths.iter().enumerate() {
        for kind in ["KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE"] {
            let sql = format!(
                "SELECT min(min(work.start - call.start, work.end - work.start))
                 FROM CUPTI_ACTIVITY_KIND_{kind} work
                 JOIN CUPTI_ACTIVITY_KIND_RUNTIME call USING (correlationId)"
            );
            assert!(numbers(path, &sql)[0] > 0, "{kind} of rank {rank}");
        }
        assert_eq!(wall_times(path, reduced), wall_times(&paths[0], reduced));
        let sent = wall_times(path, "SELECT end FROM MPI_P2P_EVENTS WHERE requestHandle = 2");
        let waits = "SELECT end FROM MPI_START_WAIT_EVENTS WHERE requestHandle = 1";
        let received = wall_times(&paths[(rank + 1) % 4], waits);
        assert_eq!(sent.len(), 30);
        assert!(sent.iter().zip(&received).all(|(send, receive)| send < receive));
    }
}
