use serde_json::json;

use super::*;

fn record((kind, operation): (u32, u32), id: u32, (start, end): (i64, i64), more: Value) -> Value {
    let mut record = json!({"size": 1, "kind": kind, "operation": operation, "thread_id": 71,
        "correlation_id": {"internal": id}, "stream_id": {"handle": 3},
        "start_timestamp": 9_000_000_000_000 + start, "end_timestamp": 9_000_000_000_000 + end});
    record.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    record
}

fn process() -> Value {
    let dispatch = json!({"dispatch_info": {"agent_id": {"handle": 904}, "queue_id": {"handle": 1},
        "kernel_id": 5, "workgroup_size": {"x": 64}, "grid_size": {"x": 1024}}});
    let copy =
        json!({"src_agent_id": {"handle": 900}, "dst_agent_id": {"handle": 904}, "bytes": 4000});
    json!({
        "metadata": {"node": {"hostname": "node"}, "pid": 70},
        "agents": [{"id": {"handle": 900}, "type": 1, "logical_node_id": 0},
            {"id": {"handle": 904}, "type": 2, "logical_node_id": 4, "product_name": "MI300X"}],
        "strings": {
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": ["hipLaunchKernel", "hipMemcpyAsync"]},
                {"kind": "MARKER_CORE_RANGE_API", "operations": ["roctxMarkA", "roctxThreadRangeA"]},
                {"kind": "MEMORY_COPY", "operations": ["MEMORY_COPY_HOST_TO_DEVICE"]},
                {"kind": "KERNEL_DISPATCH", "operations": []},
                {"kind": "MEMORY_ALLOCATION", "operations": ["MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATION_FREE"]}],
            "marker_api": [{"key": 1, "value": "step"}, {"key": 4, "value": "here"}]},
        "kernel_symbols": [{"kernel_id": 5, "formatted_kernel_name": KERNEL,
            "arch_vgpr_count": 8, "accum_vgpr_count": 4}],
        "buffer_records": {
            "kernel_dispatch": [record((3, 0), 2, (200, 500), dispatch)],
            "hip_api": [record((0, 0), 2, (100, 150), Value::Null), record((0, 1), 3, (160, 170), Value::Null)],
            "marker_api": [record((1, 1), 1, (0, 900), Value::Null), record((1, 0), 4, (800, 800), Value::Null)],
            "memory_copy": [record((2, 0), 3, (600, 700), copy)],
            "memory_allocation": [
                record((4, 0), 5, (10, 20), json!({"agent_id": {"handle": 904}, "address": "0x1000", "allocation_size": 4000})),
                record((4, 1), 6, (750, 760), json!({"address": "0x1000"}))],
            "scratch_memory": [{}, {}]},
    })
}

#[test]
fn json_is_read_with_its_members_in_any_order_and_in_place_of_csv_files() {
    let mut whole = json!({"rocprofiler-sdk-tool": [process()]});
    for _ in 0..2 {
        let sandbox = Sandbox::new();
        csv::write_run(&sandbox, "job/70");
        let info = is_the_run(sandbox.write("job/70_results.json", format!("{whole:#}")), "job");
        assert_eq!((&info["notes"], &info["warnings"]), (&json!({}), &json!([])));
        assert_eq!(info["unread_tables"], json!([{"name": "scratch_memory", "rows": 2}]));
        assert_eq!(sandbox.stats("-r cuda_gpu_mem_size_sum job").pick("Total"), ["0.004"]);
        whole.sort_all_objects();
    }
}

#[test]
fn the_records_around_damage_and_before_a_cut_are_read() {
    let text = json!({"rocprofiler-sdk-tool": [process()]}).to_string();
    let damaged = text.replacen("\"hip_api\":[{", "\"hip_api\":[{\"", 1);
    for (text, expected) in
        [(&damaged[..], [1, 1, 1]), (&text[..text.find("\"bytes").unwrap()], [1, 2, 0])]
    {
        let info = Sandbox::new().write("a.json", text).info("a.json");
        assert_eq!(["kernel", "cuda_api", "memcpy"].map(|kind| &info["events"][kind]), expected);
        assert!(info["warnings"][0].as_str().unwrap().contains("damaged at byte"));
    }
}
