//! Starts the monitor on another host, through the user's own `ssh` or `srun`.

use std::process::{Command, Stdio};
use std::time::Duration;

use wakeline_model::text::{one_line, shell_word};
use wakeline_model::{Error, Result};

use super::hosts;

/// Clusters share their file systems, so our own path is tried first, and then the host's `PATH`.
/// It is one line without `!`, which every login shell passes on to `sh` as it is.
const FIND_PROGRAM: &str = r#"p=$0; [ -x "$p" ] || p=wakeline; exec "$p" "$@""#;

#[derive(Clone)]
pub struct Launcher {
    /// Without one, hosts are reached by `ssh`.
    pub job: Option<String>,
    pub program: String,
    pub interval: Duration,
    pub all_devices: bool,
    /// How many simulated devices to ask for.
    pub demo: Option<u32>,
}

impl Launcher {
    pub(super) fn command(&self, host: &str) -> Command {
        let tenths = (self.interval.as_millis() as f64 / 100.0).to_string();
        let demo = self.demo.map(|devices| format!("--demo={devices}"));
        let mut words = vec!["sh", "-c", FIND_PROGRAM, &self.program];
        words.extend(["top", "--format=json", "--config-file=/dev/null", "--delay", &tenths]);
        words.extend(self.all_devices.then_some("--all").into_iter().chain(demo.as_deref()));
        let Some(job) = &self.job else {
            let mut ssh = Command::new("ssh");
            // No question may be asked: the screen owns the terminal.
            ssh.args(["-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "--", host]);
            ssh.arg(words.into_iter().map(shell_word).collect::<Vec<_>>().join(" "));
            return ssh;
        };
        // A step for each node: one step over all of them would wait for a dead one.
        let mut srun = Command::new("srun");
        srun.args([format!("--jobid={job}"), format!("--nodelist={host}")]);
        srun.args(["--overlap", "--nodes=1", "--ntasks=1", "--input=none", "--quiet"]);
        srun.arg("--job-name=wakeline-top").args(words);
        // These would put a rank's number before each line, or the lines into a file.
        srun.env_remove("SLURM_LABELIO").env_remove("SLURM_STDOUTMODE");
        srun
    }

    /// A running job's own number, which an array's `7_2` is not, and its nodes.
    pub fn find_job(job: &str) -> Result<(String, Vec<String>)> {
        let failed = |cause: &str, remedy| {
            Error::request(format!("cannot watch job {job}: {}", one_line(cause.trim())), remedy)
        };
        let mut squeue = Command::new("squeue");
        squeue.args(["--noheader", "--format=%A %T %N", &format!("--jobs={job}")]);
        let output = squeue.stdin(Stdio::null()).output().map_err(|error| {
            failed(&format!("cannot run squeue: {error}"), "without Slurm, use --hosts")
        })?;
        let check = "`squeue --me` lists your jobs";
        if !output.status.success() {
            return Err(failed(&String::from_utf8_lossy(&output.stderr), check));
        }
        let text = String::from_utf8_lossy(&output.stdout);
        let lines: Vec<Vec<_>> = text.lines().map(|l| l.split_whitespace().collect()).collect();
        match &lines[..] {
            [] => Err(failed("it is not in the queue", check)),
            [line] => match line[..] {
                [id, "RUNNING", nodes] if id.parse::<u64>().is_ok() => {
                    Ok((id.into(), hosts::expand(nodes).map_err(|cause| failed(&cause, check))?))
                }
                [_, state, ..] => Err(failed(&format!("it is {state}"), "wait until it runs")),
                _ => Err(failed("squeue gave no state", check)),
            },
            _ => Err(failed("it has several parts", "name one, as in 1234_7 or 1234+1")),
        }
    }
}
