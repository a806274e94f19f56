//! Many ranks in one recording, and the limits on its size.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Kind, Lab, Loss, Outcome, Running, script};

/// As a launcher would start them, all at once.
fn launch(
    lab: &Lab,
    [rank_variable, size_variable]: [&str; 2],
    size: u32,
    options: &str,
) -> Vec<Outcome> {
    let start = |rank: u32| {
        let mut command = lab.command(&format!(
            "record -o run {options} {}",
            script(&format!("mark={rank} fork=1 pairs=10"))
        ));
        Running::spawn(
            command.env(rank_variable, rank.to_string()).env(size_variable, size.to_string()),
        )
    };
    (0..size).map(start).collect::<Vec<_>>().into_iter().map(Running::wait).collect()
}

fn ranks(lab: &Lab) -> Value {
    lab.info()["ranks"].as_array().unwrap().iter().map(|rank| rank["rank"].clone()).collect()
}

const TORCHRUN: [&str; 2] = ["RANK", "WORLD_SIZE"];

#[test]
fn the_ranks_of_each_launcher_share_one_recording() {
    for variables in [["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"], ["PMI_RANK", "PMI_SIZE"], TORCHRUN]
    {
        let lab = Lab::new();
        let said: Vec<_> =
            launch(&lab, variables, 12, "").into_iter().map(|rank| rank.exits(0).stderr).collect();
        assert!(
            said[0].contains("recorded") && said[1..].iter().all(|text| !text.contains("recorded"))
        );
        let (run, info) = (lab.read(), lab.info());
        for rank in 0..12 {
            assert_eq!(
                (&info["ranks"][rank]["rank"], &info["ranks"][rank]["pid"]),
                (&json!(rank), &json!(run.only(&rank.to_string()).pid))
            );
        }
    }
}

#[test]
fn a_second_job_never_mixes_with_the_first() {
    let lab = Lab::new();
    launch(&lab, TORCHRUN, 3, "");
    for size in [2, 3, 5] {
        launch(&lab, TORCHRUN, size, "")
            .into_iter()
            .for_each(|rank| _ = rank.exits(1).says(&["already exists", "-f"]));
    }
    lab.run("record -o run true").exits(1);
    assert_eq!(ranks(&lab), json!([0, 1, 2]));
    for size in [5, 5, 2] {
        launch(&lab, TORCHRUN, size, "-f").into_iter().for_each(|rank| _ = rank.exits(0));
        assert_eq!(lab.read().of(Kind::Mark).len(), size as usize);
    }
    fs::write(lab.path("run.wakeline/notes.txt"), "mine").unwrap();
    lab.run("record -f -o run true").exits(1).says(&["is no recording"]);
    assert_eq!(ranks(&lab), json!([0, 1]));
}

#[test]
fn a_launcher_below_the_recorder_gives_ranks_that_keep_their_workers() {
    let lab = Lab::new();
    let start = |options: &str| {
        let mut command = lab.command(&format!("record -f -o run {options} sh -c"));
        command.arg(format!(
            "for r in 2 0 1; do RANK=$r {}; done",
            script("mark=$r fork=1 mark=worker")
        ));
        lab.finish(command, Some(0))
    };
    let (run, info) = (start(""), lab.info());
    assert_eq!(info["rank_order"], "RANK");
    let pids: Vec<_> =
        info["ranks"].as_array().unwrap().iter().map(|rank| rank["pid"].clone()).collect();
    assert_eq!(pids, ["0", "1", "2"].map(|rank| json!(run.only(rank).pid)));
    assert_eq!(start("--ranks 1").names(Kind::Mark), ["1", "worker"]);
}

#[test]
fn ranks_that_are_left_out_run_and_leave_no_file() {
    let lab = Lab::new();
    launch(&lab, TORCHRUN, 5, "--ranks 1,3-4").into_iter().for_each(|rank| _ = rank.exits(0));
    assert_eq!(ranks(&lab), json!([1, 3, 4]));
}

#[test]
fn the_size_is_capped_and_the_rest_is_counted() {
    let lab = Lab::new();
    let run = lab.record(&format!("-t nvtx -s none --max-size 100K {}", script("pairs=100000")));
    let bytes: u64 = fs::read_dir(lab.path("run.wakeline"))
        .unwrap()
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum();
    assert!((60 << 10..=100 << 10).contains(&bytes), "{bytes}");
    let kept = run.of(Kind::Range).iter().filter(|range| !range.is_unfinished).count() as i64;
    assert_eq!(kept + run.lost(Loss::OverMaxSize), 200_000);
    run.outcome().says(&["--max-size"]);
}

#[test]
fn a_stage_holds_the_events_until_the_end() {
    let lab = Lab::new();
    let running = lab.start(&format!("--stage local {}", script("mark=staged await=go")));
    crate::support::until("the chunk", || {
        crate::support::Recorded::read(&lab.path("local")).named("staged").first().map(drop)
    });
    assert!(lab.read().named("staged").is_empty());
    lab.touch("go");
    running.wait().exits(0);
    assert_eq!(
        (lab.read().names(Kind::Mark), fs::read_dir(lab.path("local")).unwrap().count()),
        (vec!["staged"], 0)
    );
}

#[test]
fn only_listed_variables_are_kept() {
    let lab = Lab::new();
    let mut command =
        lab.command(&format!("record -o run -e GIVEN=hunter2 {}", script("touch=hunter2")));
    command.env("API_KEY", "hunter2").env("SLURM_JOB_ID", "4711");
    let stored = format!("{:?}", lab.finish(command, Some(0)).of(Kind::Property));
    assert!(stored.contains("4711") && !stored.contains("hunter2") && !stored.contains("API_KEY"));
}
