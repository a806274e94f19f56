use super::*;

/// The columns of schema 3 that are read. Ids are not the pids and indexes that they stand for.
const RUN: &str = r#"
CREATE TABLE rocpd_metadata_u (tag, value); INSERT INTO rocpd_metadata_u VALUES ('schema_version', '3');
CREATE VIEW rocpd_metadata AS SELECT * FROM rocpd_metadata_u;
CREATE TABLE rocpd_info_node_u (id, hostname); INSERT INTO rocpd_info_node_u VALUES (1, 'node');
CREATE TABLE rocpd_info_process_u (id, pid, environment);
INSERT INTO rocpd_info_process_u VALUES (1, 70, '{"TOKEN": "hunter2", "RANK": "5"}');
CREATE TABLE rocpd_info_thread_u (id, tid); INSERT INTO rocpd_info_thread_u VALUES (2, 71);
CREATE TABLE rocpd_info_agent_u (id, type, absolute_index, product_name);
INSERT INTO rocpd_info_agent_u VALUES (8, 'CPU', 0, 'EPYC'), (9, 'GPU', 4, 'MI300X');
CREATE TABLE rocpd_info_kernel_symbol_u (id, kernel_name, display_name, arch_vgpr_count, accum_vgpr_count);
INSERT INTO rocpd_info_kernel_symbol_u VALUES (5, '_Z5scale', 'void scale<float>(float*, int)', 8, 4);
CREATE TABLE rocpd_string_u (id, string);
INSERT INTO rocpd_string_u VALUES (1, 'HIP_RUNTIME_API_EXT'), (2, 'MARKER_CORE_RANGE_API'),
    (3, 'hipLaunchKernel'), (4, 'hipMemcpyAsync'), (5, 'roctxThreadRangeA'), (6, 'MEMORY_COPY_HOST_TO_DEVICE');
CREATE TABLE rocpd_event_u (id, category_id, stack_id, extdata);
INSERT INTO rocpd_event_u VALUES (11, 2, 1, '{"message": "step"}'), (12, 1, 2, '{}'), (13, 1, 3, '{}'),
    (14, 2, 4, '{"message": "here"}'), (15, NULL, 2, '{}'), (16, NULL, 3, '{}');
CREATE TABLE rocpd_region_u (pid, tid, start, "end", name_id, event_id);
INSERT INTO rocpd_region_u VALUES (1, 2, 9000, 9900, 5, 11), (1, 2, 9100, 9150, 3, 12), (1, 2, 9160, 9170, 4, 13);
CREATE TABLE rocpd_track_u (id, pid, tid, name_id); INSERT INTO rocpd_track_u VALUES (1, 1, 2, 2);
CREATE TABLE rocpd_sample_u (track_id, timestamp, event_id); INSERT INTO rocpd_sample_u VALUES (1, 9800, 14);
CREATE TABLE rocpd_kernel_dispatch_u (pid, tid, start, "end", event_id, agent_id, kernel_id, queue_id,
    stream_id, grid_size_x, workgroup_size_x, grid_size_y, grid_size_z, workgroup_size_y, workgroup_size_z,
    group_segment_size);
INSERT INTO rocpd_kernel_dispatch_u VALUES (1, 2, 9200, 9500, 15, 9, 5, 1, 3, 1024, 64, 1, 1, 1, 1, 0);
CREATE TABLE rocpd_memory_copy_u (pid, tid, start, "end", event_id, name_id, src_agent_id, dst_agent_id,
    stream_id, size);
INSERT INTO rocpd_memory_copy_u VALUES (1, 2, 9600, 9700, 16, 6, 8, 9, 3, 4000);
CREATE TABLE rocpd_memory_allocate_u (pid, tid, start, "end", event_id, type, level, agent_id, address, size);
INSERT INTO rocpd_memory_allocate_u VALUES (1, 2, 9750, 9760, 0, 'FREE', 'REAL', NULL, 4096, 0),
    (1, 2, 9010, 9020, 0, 'ALLOC', 'REAL', 9, 4096, 4000);
CREATE TABLE rocpd_info_pmc_u (id, name); INSERT INTO rocpd_info_pmc_u VALUES (7, 'SQ_WAVES');
CREATE TABLE rocpd_pmc_event_u (id, event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event_u VALUES (1, 15, 7, 10), (2, 14, 7, 1), (3, 15, 7, 6.5);
"#;

fn with_database(change: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.place("a?b/70_results.db")).unwrap();
    database.execute_batch(&format!("BEGIN; {RUN} {change}; COMMIT")).unwrap();
    sandbox
}

#[test]
fn the_database_is_read_and_left_alone_and_only_its_rank_is_taken_from_the_environment() {
    let sandbox = with_database("");
    let info = is_the_run(&sandbox, "a?b");
    has_the_counter(&sandbox, "a?b");
    assert_eq!(info["ranks"][0]["rank"], 5);
    assert_eq!(info["unread_tables"][0]["name"], "rocpd_pmc_event");
    let written = String::from_utf8(sandbox.trace_files("out").concat()).unwrap();
    assert!(!(written + &info.to_string()).contains("hunter2"));
    assert_eq!(sandbox.files("a?b"), ["70_results.db"]);
}

#[test]
fn another_schema_and_missing_tables_are_refused() {
    for (change, words) in [
        ("UPDATE rocpd_metadata_u SET value = '4.1'", ["4.1", "rocpd convert"]),
        ("DROP TABLE rocpd_event_u", ["damaged", "rocpd_event_u"]),
    ] {
        with_database(change).refuses("a?b", 1, &words);
    }
}
