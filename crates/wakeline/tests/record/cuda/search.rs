//! Which CUPTI is loaded, and what is said if none will do.

use std::fs;

use super::kernels;
use super::toolkit::{NEWEST, TOOLKITS, program, runtime, traced};
use crate::support::{Kind, Lab, Recorded};

const WORDS: &str = "init launch one sync";

fn place(lab: &Lab, file: &str, folder: &str) {
    fs::create_dir_all(lab.path(folder)).unwrap();
    fs::copy(file, lab.path(folder).join(file.rsplit('/').next().unwrap())).unwrap();
}

fn version(run: &Recorded) -> &str {
    assert_eq!(kernels(run), ["one"]);
    let property = run.of(Kind::Property).into_iter().find(|span| span.name == "CUPTI version");
    property.unwrap().values[0].as_str().unwrap()
}

#[test]
fn the_nearest_that_suits_is_loaded() {
    let lab = Lab::new();
    let [_, v12_1, v12_4, v12_9, v13, _] = TOOLKITS.each_ref().map(|toolkit| toolkit.cupti());
    let record = |variables: &str, words: &str| {
        let variables = variables.replace('~', lab.path("").to_str().unwrap());
        lab.record(&format!(
            "-e CUDA_HOME={},{variables} {} {words} {WORDS}",
            lab.path("home").display(),
            program()
        ))
    };
    place(&lab, &v12_1, "home/extras/CUPTI/lib64");
    assert_eq!(version(&record("A=1", "")), "18");

    let packages = "env/lib/python3.12/site-packages/nvidia";
    place(&lab, &v12_4, &format!("{packages}/cuda_cupti/lib"));
    // The program's runtime is that of CUDA 12.
    place(&lab, &v13, &format!("{packages}/cu13/lib"));
    assert_eq!(version(&record("VIRTUAL_ENV=~env", "")), "22");
    place(&lab, &runtime(), &format!("{packages}/cuda_runtime/lib"));
    assert_eq!(
        version(&record(&format!("LD_LIBRARY_PATH=~{packages}/cuda_runtime/lib"), "")),
        "22"
    );

    place(&lab, &runtime(), "toolkit/targets/linux/lib");
    place(&lab, &v12_9, "toolkit/extras/CUPTI/lib64");
    assert_eq!(
        version(&record("VIRTUAL_ENV=~env,LD_LIBRARY_PATH=~toolkit/targets/linux/lib", "")),
        "28"
    );
    assert_eq!(version(&record("A=1", &format!("load {v13}"))), "130001");
}

#[test]
fn without_one_the_program_runs_and_the_user_is_told() {
    let lab = Lab::new();
    place(&lab, &NEWEST.cupti(), "home/lib64");
    let variables = format!("-e STAND_IN_DRIVER=10020,CUDA_HOME={}", lab.path("home").display());
    let run = lab.record(&format!("{variables} {} push range {WORDS} pop", program()));
    run.outcome()
        .says(&["CUDA is not traced: no libcupti.so", "pip install nvidia-cuda-cupti-cu12"]);
    assert!(run.of(Kind::CudaCall).is_empty() && run.names(Kind::Range) == ["range"]);

    lab.run("record --cupti absent true").exits(2).says(&["\"absent\" is no file"]);
    let run = lab.record(&format!("--cupti {} {} {WORDS}", runtime(), program()));
    run.outcome().says(&["lacks cuptiGetVersion"]);
}

#[test]
fn records_of_an_unknown_version_are_not_read() {
    let run = Lab::new().record(&traced("-e STAND_IN_CUPTI=17", WORDS));
    run.outcome().says(&["is too old"]);
    let run = Lab::new().record(&traced("-e STAND_IN_CUPTI=140000", WORDS));
    run.outcome().says(&["only CUDA's calls are traced"]);
    assert!(kernels(&run).is_empty() && run.of(Kind::CudaCall).len() == 3);
}

/// It has every function that we need, and finds out that the driver is none.
#[test]
fn the_real_cupti_is_loaded_and_its_refusal_passed_on() {
    for toolkit in &TOOLKITS {
        let run = Lab::new().record(&format!(
            "--cupti {} {} {WORDS}",
            toolkit.real_cupti().display(),
            program()
        ));
        run.outcome().says(&["does not start with this driver"]);
    }
}
