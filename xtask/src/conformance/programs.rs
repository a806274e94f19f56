//! Debian's LAMMPS, HPC Challenge and GROMACS give the same results when they are recorded, and
//! reports that make sense. Code from Clang gives its constructs and its offload.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Report;
use crate::{peers, process, workspace};

struct Job<'a> {
    wakeline: &'a Path,
    folder: TempDir,
}

fn input(name: &str) -> PathBuf {
    workspace::root().join("xtask/programs").join(name)
}

/// Returns whether every check passed.
pub fn run(wakeline: &Path) -> Result<bool> {
    type Check = fn(&Job<'_>) -> Result<String>;
    let checks: [(&str, Check); 4] = [
        ("LAMMPS", lammps),
        ("HPC Challenge", hpcc),
        ("GROMACS", gromacs),
        ("Clang's OpenMP", clang),
    ];
    let mut passed = true;
    for (name, check) in checks {
        let job =
            Job { wakeline, folder: TempDir::new_in(workspace::target_folder("conformance")?)? };
        let mut report = Report::default();
        let note = report.record("record", check(&job));
        report.notes.extend(note);
        report.print(name);
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}

impl Job<'_> {
    fn output(&self, command: &mut Command, line: &str) -> Result<String> {
        let printed =
            process::run(command.args(line.split_whitespace()).current_dir(&self.folder))?;
        Ok(String::from_utf8(printed.stdout)?)
    }

    fn json(&self, line: &str) -> Result<Value> {
        Ok(serde_json::from_str(
            &self.output(&mut Command::new(self.wakeline), &format!("{line} run.wakeline"))?,
        )?)
    }

    /// Runs two ranks without and with a recorder each. `result` takes the lines that must be the
    /// same from `file`. Gives the efficiency, once all communication is known to be matched.
    fn compare(
        &self,
        (options, program): (&str, &str),
        file: &str,
        result: fn(&str) -> Vec<&str>,
    ) -> Result<Value> {
        let (path, mut results) = (self.folder.path().join(file), Vec::new());
        for is_recorded in [false, true] {
            let mut command = peers::open_mpi(2);
            if is_recorded {
                command
                    .arg(self.wakeline)
                    .args(["record", "-o", "run"])
                    .args(options.split_whitespace());
            }
            self.output(&mut command, program)
                .context("this needs Debian's lammps, hpcc and gromacs")?;
            results.push(result(&fs::read_to_string(&path)?).join("\n"));
            fs::remove_file(&path)?;
        }
        ensure!(
            !results[0].is_empty() && results[0] == results[1],
            "the results differ: {results:#?}"
        );
        let notes = &self.json("info --format json")?["notes"];
        ensure!(notes["buffer_full"].is_null(), "events were dropped: {notes}");
        let run = self.json("efficiency --format json")?["runs"][0].take();
        for (key, found) in ["messages", "collectives"].map(|key| (key, &run["communication"][key]))
        {
            let is_whole =
                ["inferred", "unmatched", "backwards"].iter().all(|&key| found[key] == 0);
            ensure!(is_whole && found["matched"].as_u64() > Some(10), "{key}: {found}");
        }
        self.output(&mut Command::new(self.wakeline), "convert -o run.otf2 run.wakeline")?;
        self.output(&mut Command::new("otf2-print"), "-Werror --silent run.otf2")?;
        Ok(run)
    }

    /// How often each of these names occurs in a report.
    fn counts<const N: usize>(&self, report: &str, names: [&str; N]) -> Result<[u64; N]> {
        let rows = self.json(&format!("stats -q -f json -r {report}"))?;
        let cell =
            |row: &'_ Value, keys: [&str; 2]| keys.iter().find_map(|&key| row.get(key).cloned());
        Ok(names.map(|name| {
            let own = rows
                .as_array()
                .into_iter()
                .flatten()
                .filter(|row| cell(row, ["Name", "Range"]) == Some(json!(name)));
            own.filter_map(|row| cell(row, ["Instances", "Count"])?.as_u64()).sum()
        }))
    }
}

fn summary(run: &Value) -> String {
    let [messages, collectives] =
        ["messages", "collectives"].map(|key| &run["communication"][key]["matched"]);
    let balance = run["metrics"]["load_balance"].as_f64().unwrap_or(f64::NAN);
    format!("{messages} messages, {collectives} collectives, load balance {balance:.2}")
}

/// Nearly all atoms are on rank 0.
fn lammps(job: &Job<'_>) -> Result<String> {
    fs::copy(input("slab.lmp"), job.folder.path().join("slab.lmp"))?;
    let run = job.compare(("", "lmp -in slab.lmp"), "log.lammps", |log| {
        let steps = log.lines().skip_while(|line| !line.starts_with("Step"));
        steps.take_while(|line| !line.starts_with("Loop time")).collect()
    })?;
    let said = job.output(&mut Command::new(job.wakeline), "stragglers run.wakeline")?;
    let is_uneven = run["metrics"]["load_balance"].as_f64().is_some_and(|balance| balance < 0.7);
    ensure!(is_uneven && said.starts_with("Rank 0 "), "{}\n{said}", summary(&run));
    Ok(summary(&run))
}

fn hpcc(job: &Job<'_>) -> Result<String> {
    let example = fs::read_to_string("/usr/share/doc/hpcc/examples/_hpccinf.txt")
        .context("this needs Debian's hpcc")?;
    let small = example.replace("1000         Ns", "300 Ns").replace("2            Ps", "1 Ps");
    fs::write(job.folder.path().join("hpccinf.txt"), small)?;
    let run = job.compare(("", "hpcc"), "hpccoutf.txt", |output| {
        let keys =
            ["Success=1", "HPL_Rnorm", "HPL_Xnorm", "PTRANS_residual", "MPIRandomAccess_Errors"];
        output.lines().filter(|line| keys.iter().any(|key| line.starts_with(key))).collect()
    })?;
    Ok(summary(&run))
}

fn gromacs(job: &Job<'_>) -> Result<String> {
    let mut prepare = Command::new("gmx");
    prepare.args(["grompp", "-f"]).arg(input("water.mdp")).arg("-p").arg(input("water.top"));
    job.output(&mut prepare, "-c /usr/share/gromacs/top/spc216.gro")
        .context("this needs Debian's gromacs")?;
    let program = "gmx_mpi mdrun -reprod -nobackup -ntomp 2";
    let run = job
        .compare(("-t default,openmp", program), "confout.gro", |atoms| atoms.lines().collect())?;
    ensure!(run["threads"] == 4 && run["metrics"]["openmp_load_balance"].is_f64(), "{run}");
    Ok(summary(&run))
}

fn clang(job: &Job<'_>) -> Result<String> {
    let llvm = peers::clang()?;
    let libraries = std::env::join_paths([llvm.join("lib"), llvm.join("../x86_64-linux-gnu")])?;
    let mut compile = Command::new(llvm.join("bin/clang"));
    compile.env("LD_LIBRARY_PATH", &libraries).arg(input("offload.c"));
    job.output(&mut compile, "-O1 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -o offload")?;
    let mut record = Command::new(job.wakeline);
    let sum =
        job.output(record.env("LD_LIBRARY_PATH", &libraries), "record -o run -t openmp ./offload")?;
    ensure!(sum == "1498501\n", "it printed {sum:?}");

    let constructs =
        job.counts("openmp_sum", ["parallel", "loop", "sections", "masked", "single"])?;
    ensure!(constructs == [1, 2, 2, 1, 1], "constructs: {constructs:?}");
    let names = ["target", "launch", "copy to device", "copy from device"]
        .map(|name| format!("OpenMP target:{name}"));
    let offload = job.counts("nvtx_sum", names.each_ref().map(String::as_str))?;
    ensure!(offload[..2] == [3, 3] && offload[2] >= 3 && offload[3] == 3, "offload: {offload:?}");
    let notes = &job.json("info --format json")?["notes"];
    ensure!(*notes == json!({}), "notes: {notes}");
    Ok(format!("{} target regions", offload[0]))
}
