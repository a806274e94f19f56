//! `--hosts` and `--job`.

use super::*;

fn pid_of(rig: &Rig, host: &str) -> String {
    String::from_utf8(rig.sandbox.read(&format!("{host}.pid"))).unwrap()
}

#[test]
fn bad_hosts_are_marked_and_hold_up_no_other() {
    let mut rig = Rig::new(1, &[]);
    let tmux = rig.screen((110, 24), "--hosts n1,silent,dead,endless,garbled,chatty");
    tmux.sees_line(&["chatty", "80%"]);
    tmux.sees_line(&["dead", "DOWN", r"\u{1b}[31mNo route to host"]);
    tmux.sees_line(&["endless", "DOWN", "more than 4 MiB"]);
    tmux.sees_line(&["garbled", "DOWN", "bad sample"]);
    rig.change(|machine| _ = machine.gpus[0].set("gpu_util", 17));
    tmux.sees_line(&["n1", "17%"]);
    tmux.sees_line(&["silent", "DOWN", "no answer"]);
    tmux.sees(&["6 hosts", "4 down"]);

    let connections = ["n1", "silent", "chatty"].map(|host| pid_of(&rig, host));
    tmux.press("q").sees(&["ready$", "!Quit"]);
    until_true("the end of the connections", || !connections.iter().any(|pid| is_alive(pid)));
}

#[test]
fn a_host_that_freezes_or_dies_shows_no_old_readings_and_comes_back() {
    let rig = Rig::new(1, &[]);
    let tmux = rig.screen((100, 16), "--hosts n[1-2]");
    tmux.sees_line(&["n2", "80%"]);
    send(&pid_of(&rig, "n2"), Signal::STOP);
    tmux.sees_line(&["n2", "DOWN", "no answer", "!%"]);
    send(&pid_of(&rig, "n2"), Signal::CONT);
    tmux.sees_line(&["n2", "80%"]);

    let first = pid_of(&rig, "n2");
    send(&first, Signal::KILL);
    until_true("a new connection", || ![&first, ""].contains(&&pid_of(&rig, "n2")[..]));
    tmux.sees_line(&["n2", "80%"]);
}

#[test]
fn one_table_and_one_stream_cover_all_hosts() {
    let rig = Rig::new(2, &[]);
    let table = rig.run("--once --hosts n10,dead,n2 --gpus 1").exits(0);
    let starts: Vec<_> = table
        .stdout
        .lines()
        .skip(2)
        .map(|line| line.split_whitespace().take(3).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(starts, ["dead - unreachable", "n2 1 Stand-in", "n10 1 Stand-in"]);

    let samples = rig.samples("-d 1 --count 2 --hosts a,dead");
    let of = |host| samples.iter().filter(move |sample| sample["host"] == host);
    assert_eq!(
        of("a").map(|s| s["devices"][1]["utilization_percent"].clone()).collect::<Vec<_>>(),
        [81, 81]
    );
    assert_eq!(of("dead").next().unwrap()["reachable"], false);
    rig.run("--once --hosts dead").exits(1).says(&["dead", "No route to host"]);
}

#[test]
fn a_name_never_becomes_an_option_or_a_shell_word() {
    let rig = Rig::new(1, &[]);
    for options in
        ["--hosts=-v", "--hosts a,-F", "--hosts me@-v", "--hosts a;b", "--job=-1", "--job 1,2"]
    {
        rig.run(&format!("--once {options}")).exits(2);
    }
    assert_eq!(rig.sandbox.nsys_calls(), [""; 0]);

    let odd = "it's$x;*";
    symlink(rig.command("").get_program(), rig.sandbox.path(odd)).unwrap();
    rig.run(&format!("--once --hosts me@a --remote-program ./{odd}")).exits(0).prints(&["80%"]);
    assert!(rig.sandbox.nsys_calls()[0].contains("BatchMode=yes -o ConnectTimeout=20 -- me@a sh"));
    rig.run("--once --hosts a --remote-program /absent").exits(1).says(&["wakeline", "not found"]);
}

#[test]
fn a_job_gets_an_overlapping_step_on_each_of_its_nodes() {
    let rig = Rig::new(1, &[]);
    rig.run("--once --job 7_2").exits(0).prints(&["n1 ", "n2 ", "80%", "unreachable"]);
    let calls = rig.sandbox.nsys_calls();
    for node in ["n1", "n2", "dead"] {
        let start = format!("srun --jobid=9 --nodelist={node} --overlap --nodes=1 --ntasks=1");
        assert!(calls.iter().any(|call| call.starts_with(&start)), "{calls:?}");
    }
    for (job, cause) in [(5, "PENDING"), (6, "Invalid job id"), (7, "several parts")] {
        rig.run(&format!("--job {job}")).exits(1).says(&[cause, "help:"]);
    }
    Sandbox::new().run("top --job 1").exits(1).says(&["cannot run squeue", "--hosts"]);
    Sandbox::new().run("top --hosts a").exits(1).says(&["cannot run ssh"]);
}

#[test]
fn inside_a_job_only_its_gpus_are_shown() {
    let rig = Rig::new(3, &[]);
    let inside = |options| {
        let mut command = rig.command(options);
        Outcome::new(
            command.envs([("SLURM_JOB_ID", "77"), ("SLURM_JOB_GPUS", "1")]).output().unwrap(),
        )
    };
    let table = inside("--once").exits(0);
    assert!(!table.prints(&["job 77", "81%"]).stdout.contains("80%"));
    inside("--once --all").exits(0).prints(&["80%", "81%", "82%"]);
}
