//! A real `torchrun` job over gloo trains the same when it is recorded, and its slow loader is found.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Report;
use crate::{peers, process, workspace};

/// Of `xtask/programs/training.py`: its steps, and the bytes of its gradients.
const STEPS: u64 = 12;
const GRADIENT_BYTES: u64 = 4 * (32 * 64 + 64 + 64 + 1);

struct Job<'a> {
    wakeline: &'a Path,
    folder: TempDir,
}

/// Returns whether every check passed.
pub fn run(wakeline: &Path) -> Result<bool> {
    let job = Job { wakeline, folder: TempDir::new_in(workspace::target_folder("conformance")?)? };
    let mut report = Report::default();
    let (plain, recorded) = (job.train(None)?, job.train(Some(""))?);
    report.record("same result", equal(&json!(recorded), json!(plain)));
    report.record("collectives", job.check_collectives());
    report.record("blame", job.check_blame());
    job.train(Some("--ranks 1 --steps 3-5 --nvtx-capture iteration"))?;
    let query = "SELECT rank, count(*) AS n FROM nvtx WHERE name = 'c10d::allreduce_' GROUP BY 1";
    report.record(
        "steps",
        job.query(query).and_then(|found| equal(&found, json!([{ "rank": 1, "n": 3 }]))),
    );
    report.print("torchrun");
    Ok(report.failures.is_empty())
}

fn equal(found: &Value, expected: Value) -> Result<()> {
    ensure!(*found == expected, "found {found}, expected {expected}");
    Ok(())
}

impl Job<'_> {
    /// Gives the line with the trained weights. With options, it is recorded.
    fn train(&self, options: Option<&str>) -> Result<String> {
        let mut command = Command::new(options.map_or("env".as_ref(), |_| self.wakeline));
        command.args(options.iter().flat_map(|options| {
            ["record", "-f", "-o", "run"].into_iter().chain(options.split_whitespace())
        }));
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        command.arg(peers::pytorch()?.join("bin/torchrun"));
        command.args([
            "--nproc-per-node",
            "2",
            "--master-addr",
            "127.0.0.1",
            "--master-port",
            &port,
        ]);
        command.arg(workspace::root().join("xtask/programs/training.py")).arg("1");
        let printed =
            process::run(command.env("GLOO_SOCKET_IFNAME", "lo").current_dir(&self.folder))?;
        let line = String::from_utf8(printed.stdout)?
            .lines()
            .find(|line| line.contains("tensor("))
            .map(String::from);
        line.ok_or_else(|| anyhow::anyhow!("the job printed no result"))
    }

    fn ask(&self, words: &[&str]) -> Result<Value> {
        let mut command = Command::new(self.wakeline);
        command.args(words).args(["--format", "json", "run.wakeline"]).current_dir(&self.folder);
        Ok(serde_json::from_slice(&process::run(&mut command)?.stdout)?)
    }

    fn query(&self, sql: &str) -> Result<Value> {
        self.ask(&["sql", sql])
    }

    fn check_collectives(&self) -> Result<()> {
        let found = self.query("SELECT count(*) AS n, sum(bytes) AS bytes FROM mpi WHERE name = 'gloo:all_reduce' GROUP BY rank")?;
        equal(&found, json!(vec![json!({ "n": STEPS, "bytes": STEPS * GRADIENT_BYTES }); 2]))?;
        let groups = self.query("SELECT count(DISTINCT communicator) AS n FROM mpi")?;
        equal(&groups, json!([{ "n": 2 }]))
    }

    fn check_blame(&self) -> Result<()> {
        let found = self.ask(&["stragglers"])?;
        let first = &found["stragglers"][0];
        equal(&json!([first["rank"], first["cause"]]), json!([1, "data_loader"]))
    }
}
