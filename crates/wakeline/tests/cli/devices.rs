//! Nodes, and the devices behind CUDA ordinals.

use serde_json::json;

use crate::support::*;

/// The row of a kernel on ordinal 0.
#[track_caller]
fn row_of_first_ordinal(describe: impl FnOnce(&mut Export)) -> String {
    let trace = convert(|e| {
        describe(e.host("node"));
        tagged(e, "gemm");
    });
    trace.rows_of(KERNEL).concat()
}

#[test]
fn the_device_table_maps_ordinals_per_process() {
    let trace = convert(|e| {
        e.gpu(0).gpu(1);
        tagged(e.on_thread(100, 100).cuda_device(0, 1).cuda_device(1, 0), "reversed");
        tagged(e.on_thread(200, 200).cuda_device(0, 0), "straight");
    });
    assert_eq!(trace.rows_of(KERNEL), ["CUDA-D1.S7", "CUDA-D0.S7"]);
}

#[test]
fn without_that_table_ordinals_match_cu_device() {
    let row = row_of_first_ordinal(|e| _ = e.gpu(0).with("cuDevice", 1).gpu(1).with("cuDevice", 0));
    assert_eq!(row, "CUDA-D1.S7");
}

#[test]
fn visible_devices_renumber_ordinals() {
    let row = row_of_first_ordinal(|e| {
        e.gpu(0).gpu(1).gpu(2).environment(&[("CUDA_VISIBLE_DEVICES", "2,0")]);
    });
    assert_eq!(row, "CUDA-D2.S7");
}

#[test]
fn visible_devices_may_be_uuids() {
    let row = row_of_first_ordinal(|e| {
        e.gpu(0).gpu(1).with("uuid", "8932f937-d72c-4106-c12f-20bd9faed9f6");
        e.environment(&[("CUDA_VISIBLE_DEVICES", "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6")]);
    });
    assert_eq!(row, "CUDA-D1.S7");
}

#[test]
fn an_adapter_without_cuda_is_never_chosen() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.host("laptop").gpu(0).with("smCount", 0).with("name", "Integrated");
        tagged(e.gpu(1).with("cuDevice", 0).with("name", "Discrete"), "gemm");
    });
    let info = sandbox.info("a.sqlite");
    let devices = info["hosts"][0]["devices"].as_array().unwrap();
    let used = devices.iter().find(|device| device["number"] == info["ranks"][0]["devices"][0]);
    assert_eq!(used.unwrap()["name"], "Discrete");
}

#[test]
fn without_any_gpu_table_the_ordinal_stands() {
    assert_eq!(row_of_first_ordinal(|e| _ = e.on_stream(3, 7)), "CUDA-D3.S7");
}

#[test]
fn memory_and_metrics_of_one_gpu_share_a_row() {
    let trace = convert(|e| {
        tagged(e.gpu(0).gpu(1).cuda_device(0, 1), "gemm");
        e.allocation(10, 0xA000, 8).gpu_metric_name(1, 0, "SMs Active").gpu_metric(10, 1, 0, 5);
    });
    assert_eq!(trace.row_labels(1), ["THREAD 1.1.1", "CUDA-D1.S7", "Metrics GPU1"]);
}

#[test]
fn ranks_that_each_see_only_their_own_gpu_are_on_different_devices() {
    let sandbox = Sandbox::new();
    for (rank, uuid, bus) in [(0, "aaaa", "0000:01:00.0"), (1, "bbbb", "0000:41:00.0")] {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host("node").gpu(0).with("uuid", uuid).with("busLocation", bus);
            tagged(e.cuda_device(0, 0), "gemm");
        });
    }
    assert_eq!(sandbox.convert("job").rows_of(KERNEL), ["CUDA-D0.S7", "CUDA-D1.S7"]);
}

#[test]
fn two_hosts_of_four_ranks_are_two_nodes_and_eight_devices() {
    let sandbox = Sandbox::new();
    for rank in 0..8 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host(&format!("node{}", rank / 4)).gpu(0).gpu(1).gpu(2).gpu(3);
            tagged(e.on_stream(rank % 4, 7), "gemm");
        });
    }
    let trace = sandbox.convert("job");
    assert_eq!(trace.labels_at("NODE"), ["node0", "node1"]);
    let places = trace.map(KERNEL, |kernel| {
        let node = trace.tasks[kernel.task as usize - 1].node;
        (node, trace.row(kernel.task, kernel.thread).to_owned())
    });
    let expected: Vec<_> = (0..8).map(|n| (n / 4 + 1, format!("CUDA-D{}.S7", n % 4))).collect();
    assert_eq!(places, expected);

    let info = sandbox.info("job");
    assert_eq!(info["ranks"][6]["host"], "node1");
    assert_eq!(info["ranks"][6]["devices"], json!([2]));
    let hosts = info["hosts"].as_array().unwrap();
    let devices = hosts.iter().flat_map(|host| host["devices"].as_array().unwrap());
    let uuids: std::collections::BTreeSet<_> = devices.map(|d| d["uuid"].as_str()).collect();
    assert_eq!(uuids.len(), 8);
}

#[test]
fn the_host_that_exported_is_not_the_node() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e.export_setting("EXPORT_HOST", "laptop"), "gemm"));
    assert_ne!(sandbox.convert("a.sqlite").labels_at("NODE"), ["laptop"]);
    assert_eq!(sandbox.info("a.sqlite")["ranks"][0]["host"], json!(null));
}
