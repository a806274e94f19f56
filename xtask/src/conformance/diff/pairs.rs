//! The two published pairs, against plain SQL.

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use super::{Program, list};
use crate::corpus::{Corpus, unpack};

const KERNELS: &str = "(SELECT k.*, s.value AS name FROM CUPTI_ACTIVITY_KIND_KERNEL k
                        JOIN StringIds s ON s.id = k.shortName)";

struct Pair {
    diff: Value,
    /// `a` and `b`, each with its export.
    sides: Vec<(&'static str, Connection)>,
}

fn number(database: &Connection, sql: &str) -> Result<i64> {
    database.query_row(sql, [], |row| row.get(0)).with_context(|| sql.to_owned())
}

fn named<'a>(rows: &'a Value, name: &str) -> Result<&'a Value> {
    list(rows).iter().find(|row| row["name"] == name).with_context(|| format!("{name} is missing"))
}

impl Pair {
    /// Checks what holds for any pair.
    fn of(corpus: &Corpus, program: &Program, folder: &str, names: [&str; 2]) -> Result<Self> {
        let mut sides = Vec::new();
        for (side, name) in ["a", "b"].into_iter().zip(names) {
            unpack(&corpus.export(&format!("{folder}/{name}")), program.folder)?;
            let (export, trace) = (format!("{name}.sqlite"), format!("{name}.prv"));
            program.run(["convert", "-o", &trace, &export])?;
            let own = program.diff(&format!("{export} {trace}"))?;
            let views = ["wall", "step"].map(|view| &own[view]);
            let mut rows = views
                .iter()
                .flat_map(|view| list(&view["parts"]).iter().chain(list(&view["phases"])));
            ensure!(rows.all(|row| row["change_ns"] == 0), "{export} differs from {trace}");
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
            sides.push((side, Connection::open_with_flags(program.folder.join(export), flags)?));
        }
        let pair = Self {
            diff: program.diff(&format!("{}.sqlite {}.sqlite", names[0], names[1]))?,
            sides,
        };
        pair.check_sums()?;
        pair.check_kernels()?;
        Ok(pair)
    }

    fn check_sums(&self) -> Result<()> {
        for view in ["wall", "step"].map(|view| &self.diff[view]) {
            for rows in ["kinds", "parts", "phases"].map(|key| list(&view[key])) {
                let sum: Option<i64> = rows.iter().map(|row| row["change_ns"].as_i64()).sum();
                let change = view["change_ns"].as_i64();
                ensure!(rows.is_empty() || sum == change, "parts of {change:?} add up to {sum:?}");
            }
        }
        Ok(())
    }

    fn check_kernels(&self) -> Result<()> {
        for (side, database) in &self.sides {
            let sql = format!(
                "SELECT name, count(*), sum(ns), min(ns) FILTER (WHERE place >= 0.5) FROM (
                     SELECT name, end - start AS ns,
                            cume_dist() OVER (PARTITION BY name ORDER BY end - start) AS place
                     FROM {KERNELS})
                 GROUP BY name"
            );
            let mut statement = database.prepare(&sql)?;
            for row in statement.query_map([], |row| <(String, i64, i64, i64)>::try_from(row))? {
                let (name, count, total, median) = row?;
                let found = &named(&self.diff["shifts"], &name)?[side];
                let is_near = |ns: i64| (ns - median).abs() <= median / 64;
                ensure!(
                    found["count"] == count
                        && found["total_ns"] == total
                        && found["median_ns"].as_i64().is_some_and(is_near),
                    "{name}: SQL has {count} of {total} ns and a median of {median}, and diff {found}"
                );
            }
        }
        Ok(())
    }

    fn says(&self, words: &[&str]) -> Result<()> {
        let summary = self.diff["summary"].to_string();
        ensure!(
            words.iter().all(|word| summary.contains(word)),
            "{summary} lacks one of {words:?}"
        );
        Ok(())
    }
}

/// One kernel got a better launch shape.
pub fn gaussian(corpus: &Corpus, program: &Program) -> Result<String> {
    let pair = Pair::of(corpus, program, "rodinia-gaussian", ["slow", "fast"])?;
    let (wall, shift) = (&pair.diff["wall"], &pair.diff["shifts"][0]);
    for (side, database) in &pair.sides {
        let key = format!("{side}_ns");
        let end = number(database, "SELECT max(end) FROM CUPTI_ACTIVITY_KIND_RUNTIME")?;
        ensure!(wall[&key] == end, "{side} ends at {end}, and not at {}", wall[&key]);
        // With one stream nothing overlaps, so a part is a plain sum.
        for name in ["Fan1", "Fan2"] {
            let sql = format!("SELECT sum(end - start) FROM {KERNELS} WHERE name = '{name}'");
            let (ns, part) = (number(database, &sql)?, named(&wall["parts"], name)?);
            ensure!(part[&key] == ns, "{name} takes {ns} ns in {side}, and diff has {part}");
        }
        let sizes = |of: &str| {
            let sql = |axis| format!("SELECT max({of}{axis}) FROM {KERNELS} WHERE name = 'Fan2'");
            ["X", "Y", "Z"]
                .into_iter()
                .map(|axis| number(database, &sql(axis)))
                .collect::<Result<Vec<_>>>()
        };
        let (expected, shape) =
            (json!([sizes("grid")?, sizes("block")?]), &shift[side]["shapes"][0]);
        ensure!(json!([shape["grid"], shape["block"]]) == expected, "{shape} is not {expected}");
    }
    ensure!(
        wall["parts"][0]["name"] == "Fan2" && shift["shape_changed"] == true,
        "Fan2 is not blamed"
    );
    pair.says(&["is real", "kernel Fan2", "block 4x4", "block 16x16"])?;
    Ok(format!("Fan2 makes {} of {} ns", wall["parts"][0]["change_ns"], wall["change_ns"]))
}

/// Equally long windows. In the second the hosts are slower, and GPU 1 waits for GPU 0.
pub fn torch(corpus: &Corpus, program: &Program) -> Result<String> {
    let pair = Pair::of(corpus, program, "torch-2gpu-nccl", ["before", "after"])?;
    let (diff, mut periods) = (&pair.diff, Vec::new());
    for (side, database) in &pair.sides {
        let key = format!("{side}_ns");
        // A step has two attention kernels; the last is left out if that makes the gaps even.
        let period = number(
            database,
            &format!(
                "SELECT (max(start) - min(start)) * 2 / (count(*) - 1) FROM (
                     SELECT start, row_number() OVER (ORDER BY start) AS place, count(*) OVER () AS n
                     FROM {KERNELS} WHERE name = 'flash_fwd_kernel' AND deviceId = 0)
                 WHERE place < n OR n % 2 = 1"
            ),
        )?;
        let step = diff["step"][&key].as_i64().context("no steps were compared")?;
        ensure!(
            (step - period).abs() < period / 50,
            "a step of {side} takes {period} ns, not {step}"
        );
        periods.push(period);
        check_waits(program, side, database)?;
    }
    ensure!(diff["step_counts_differ"] == true, "the step counts are taken for equal");
    let top = &diff["step"]["kinds"][0];
    ensure!(top["kind"] == "idle", "the largest change is {top}");
    pair.says(&["Per step", "is real", "not like for like", "on GPU 1", "for rank 0"])?;
    Ok(format!(
        "steps of {} and {} ns; by SQL {periods:?}",
        diff["step"]["a_ns"], diff["step"]["b_ns"]
    ))
}

/// Two NCCL kernels that overlap and end together are partners, and the earlier waits.
fn check_waits(program: &Program, side: &str, database: &Connection) -> Result<()> {
    let name = if side == "a" { "before" } else { "after" };
    let ranks = program.diff(&format!("{name}.sqlite --ranks 0,1"))?;
    for (device, key) in ["a_ns", "b_ns"].into_iter().enumerate() {
        let sql = format!(
            "WITH nccl AS MATERIALIZED (SELECT * FROM {KERNELS} WHERE name LIKE 'nccl%')
             SELECT sum(max(other.start - own.start, 0)) FROM nccl own JOIN nccl other
             ON other.deviceId != own.deviceId AND abs(other.end - own.end) < 100000
             WHERE own.deviceId = {device}"
        );
        let expected = number(database, &sql)?;
        let found = &named(&ranks["wall"]["kinds"], "waiting for others")?[key];
        // Compute kernels hide a little of it.
        let is_near = |ns: i64| (expected - expected / 100..=expected).contains(&ns);
        ensure!(
            found.as_i64().is_some_and(is_near),
            "GPU {device} of {name} waits {expected} ns, not {found}"
        );
    }
    Ok(())
}
