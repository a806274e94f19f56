//! Runs that have no efficiency.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_verdict_lists_os_calls_alone_and_the_commands_that_refuse_them_say_what_works() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.os_call(0..3000, "poll").os_call(4000..9000, "read").os_call(9000..10_000, "poll");
    });
    let advice = "stats -r cpu_sample_sum,osrt_sum,flat_profile";
    for line in ["efficiency", "stragglers", "diff a.sqlite", "report -o a.html"] {
        sandbox.run(&format!("{line} a.sqlite")).exits(1).says(&[&format!("`wakeline {advice}`")]);
    }
    sandbox.run(&format!("{advice} a.sqlite")).exits(0).prints(&["poll"]);
    sandbox.run("a.sqlite").exits(0).prints(&["no efficiency", "5.000 us  read", "4.000 us  poll"]);
    let verdict: Value =
        serde_json::from_str(&sandbox.run("verdict -f json a.sqlite").exits(0).stdout).unwrap();
    let calls = json!([{"name": "read", "total_ns": 5000}, {"name": "poll", "total_ns": 4000}]);
    assert_eq!(verdict["hot_spots"], json!({"functions": [], "os_calls": calls, "regions": []}));
}

#[test]
fn a_recording_of_top_leads_to_the_commands_that_show_it() {
    let sandbox = Sandbox::new();
    sandbox.run("top --demo -n 1 --record a.wakeline").exits(0);
    sandbox.run("a.wakeline").exits(1).says(&["a.wakeline", "top --replay"]);
}
