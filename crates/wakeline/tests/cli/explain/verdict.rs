//! Bare `wakeline INPUT...`, and names from traces in what these commands print.

use super::*;

#[test]
fn the_verdict_fits_one_screen_and_names_the_straggler() {
    let sandbox = Sandbox::new();
    let bare = sandbox.job(8, 20).run("job").exits(0);
    bare.prints(&[
        "The job ran for",
        "Rank 5 (synthetic02, GPU 1) has a slow GPU",
        "--exclude=synthetic02",
    ]);
    assert!(
        bare.stdout.lines().count() <= 24 && bare.stdout.lines().all(|line| line.len() <= 80),
        "{}",
        bare.stdout
    );
    for line in ["verdict job", "-j 1 job", "job/*.sqlite"] {
        assert_eq!(sandbox.run(line).exits(0).stdout, bare.stdout, "{line}");
    }
    let verdict = sandbox.explained("verdict", "job");
    assert_eq!(verdict["sentences"].as_array().unwrap().len(), 3);
    assert!(
        verdict["findings"]
            .as_array()
            .unwrap()
            .is_sorted_by_key(|one| -one["lost_ns"].as_i64().unwrap())
    );
}

#[test]
fn a_mistyped_command_is_bad_usage_and_a_missing_file_is_bad_input() {
    Sandbox::new().run("effciency a.sqlite").exits(2).says(&["efficiency"]);
    Sandbox::new().run("a.sqlite").exits(1).says(&["a.sqlite", "cannot be read"]);
}

#[test]
fn the_demo_shows_its_planted_straggler() {
    Sandbox::new().run("demo").exits(0).prints(&["Rank 5", "slow GPU"]);
}

#[test]
fn names_cannot_drive_the_terminal() {
    const EVIL: &str = "a\x1b[2J\u{9b}\u{202e}\nb";
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 1), |e, rank| {
        write_turns(e, &turns(rank, &[0, 1], 8, |rank, _| (MS, (10 + rank) * MS)), true);
        e.sql(&format!("UPDATE StringIds SET value = value || '{EVIL}'; UPDATE NVTX_EVENTS SET text = text || '{EVIL}'"));
        e.sql(&format!("UPDATE TARGET_INFO_SYSTEM_ENV SET value = value || '{EVIL}'"));
    });
    for line in [
        "verdict",
        "stragglers",
        "efficiency --by-range *",
        "stragglers -f json",
        "efficiency --by-range x",
    ] {
        let Outcome { stdout, stderr, .. } = sandbox.run(&format!("{line} job"));
        let all = stdout + &stderr;
        assert!(
            all.contains("[2J") && !all.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{line}: {all}"
        );
    }
}
