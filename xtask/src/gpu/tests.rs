use serde_json::{Value, json};

use super::compare::{Strictness, compare};
use super::{compare_live, smi};

fn theirs(percent: u32) -> Vec<smi::Gpu> {
    let xml = format!(
        r#"<?xml version="1.0" ?><!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
        <nvidia_smi_log><gpu id="x">
            <product_name>T4</product_name><uuid>GPU-1</uuid>
            <pci><pci_bus_id>00000000:3B:00.0</pci_bus_id></pci>
            <fan_speed>N/A</fan_speed>
            <clocks_event_reasons><clocks_event_reason_gpu_idle>Active</clocks_event_reason_gpu_idle></clocks_event_reasons>
            <fb_memory_usage><used>2000 MiB</used></fb_memory_usage>
            <utilization><gpu_util>{percent} %</gpu_util></utilization>
            <ecc_errors><volatile><sram_correctable>1</sram_correctable><dram_correctable>2</dram_correctable></volatile></ecc_errors>
            <processes>
                <process_info><pid>7</pid><used_memory>100 MiB</used_memory></process_info>
                <process_info><pid>8</pid><used_memory>N/A</used_memory></process_info>
            </processes>
        </gpu></nvidia_smi_log>"#
    );
    smi::parse_xml(&xml).unwrap()
}

fn ours(changes: Value) -> Value {
    let mut device = json!({
        "vendor": "nvidia", "name": "T4", "uuid": "GPU-1", "pci_bus_id": "0000:3b:00.0", "status": "ok",
        "memory_used_bytes": 2000u64 << 20, "utilization_percent": 50, "ecc_corrected_errors": 3, "throttle_reasons": [],
        "processes": [{"pid": 7, "memory_used_bytes": 100 << 20}, {"pid": 8}],
    });
    device.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({"devices": [device, {"vendor": "intel"}]})
}

fn live(changes: Value) -> Vec<String> {
    compare(&ours(changes), [&theirs(40), &theirs(60)], Strictness::Live).differences
}

#[test]
fn a_reading_may_lie_between_theirs_or_drift_a_little() {
    assert_eq!(live(json!({})), [""; 0]);
    assert_eq!(live(json!({"utilization_percent": 70, "temperature_limit_celsius": 90})), [""; 0]);
}

#[test]
fn each_kind_of_difference_is_found() {
    let cases = [
        (json!({"utilization_percent": 71}), "utilization_percent"),
        (json!({"utilization_percent": null}), "utilization_percent"),
        (json!({"fan_percent": 0}), "fan_percent"),
        (json!({"memory_used_bytes": 2_000_000_000}), "memory_used_bytes"),
        (json!({"uuid": "GPU-2"}), "uuid"),
        (json!({"status": "unresponsive"}), "status"),
        (json!({"ecc_corrected_errors": 1}), "ecc_corrected_errors"),
        (json!({"throttle_reasons": ["power cap"]}), "throttled"),
        (json!({"instances": [{"kind": "mig"}]}), "MIG instances"),
        (json!({"processes": [{"pid": 8}]}), "process 7: only they"),
        (
            json!({"processes": [{"pid": 7, "memory_used_bytes": 1}, {"pid": 8}]}),
            "process 7 memory",
        ),
        (json!({"vendor": "amd"}), "we list 0 GPUs"),
    ];
    for (changes, words) in cases {
        let differences = live(changes);
        assert!(
            matches!(&differences[..], [one] if one.contains(words)),
            "{words}: {differences:?}"
        );
    }
}

#[test]
fn an_exact_comparison_allows_nothing() {
    let differences = |changes| {
        compare(&ours(changes), [&theirs(50); 2].map(Vec::as_slice), Strictness::Exact)
            .differences
            .len()
    };
    assert_eq!(
        [json!({}), json!({"utilization_percent": 51}), json!({"power_watts": 0})].map(differences),
        [0, 1, 1]
    );
}

#[test]
fn a_passing_difference_is_tried_again_and_a_lasting_one_stays() {
    let after = |percents: [u32; 6]| {
        let mut answers = percents.into_iter().map(theirs);
        compare_live(|| Ok(answers.next().unwrap()), || Ok(ours(json!({}))))
            .unwrap()
            .differences
            .len()
    };
    assert_eq!([after([0, 0, 50, 50, 0, 0]), after([0; 6])], [0, 1]);
}
