//! OpenACC, with GCC's runtime on the host and a stand-in for its offloading.

use serde_json::{Value, json};

use crate::support::{Kind, Lab, build, layouts};

#[allow(dead_code)]
#[path = "../../../../../probes/devices/src/openacc/abi.rs"]
mod abi;

#[test]
fn regions_are_recorded() {
    layouts::check("#include <acc_prof.h>", &[], &abi::assertions());
    let lab = Lab::new();
    let run = lab.record(&format!(
        "-t openacc {}",
        build::with("cc", "devices/openacc.c", None, &["-fopenacc", "-foffload=disable"],)
    ));
    assert_eq!(run.outcome().stdout, "2997\n");
    let counts = ["Compute Construct", "Enter Data", "Exit Data"].map(|name| run.named(name).len());
    assert_eq!(counts, [3, 1, 1]);
    assert!(run.of(Kind::OpenAcc).iter().all(|span| !span.is_unfinished));
    assert!(
        lab.table("openacc_sum")
            .iter()
            .any(|row| row["Name"] == "Compute Construct" && row["Count"] == 3)
    );
    lab.run("convert -o run.prv run.wakeline").exits(0);
}

#[test]
fn launches_and_data_moves_are_recorded_from_gcc_only() {
    let program = |name| build::with("cc", "devices/offload.c", Some(name), &["-ldl"]);
    let run = Lab::new().record(&format!("-t openacc {}", program("libgomp-stand-in")));
    let expected = json!([
        [1, 15, 4000, "Alloc@heat.c:12", "step", 12],
        [1, 5, 4000, "Enqueue Upload@heat.c:12", "step", 12],
        [2, 4, null, "Enqueue Launch@heat.c:12", "step", 12],
    ]);
    assert_eq!(
        run.of(Kind::OpenAcc).iter().map(|span| span.values.clone()).collect::<Value>(),
        expected
    );

    let run = Lab::new().record(&format!("-t openacc {}", program("other")));
    run.outcome().says(&["OpenACC is not traced: its runtime is in other"]);
    assert!(run.of(Kind::OpenAcc).is_empty());
}
