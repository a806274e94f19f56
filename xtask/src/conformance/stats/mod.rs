//! Compares the tables of `stats` and `analyze` with SQL and with published outputs.

pub mod awkward;
mod client;
mod published;
mod reference;
mod tally;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Report;
use super::job::Job;
use crate::corpus::Corpus;
use crate::peers::{NSYS2PRV_RELEASE, Nsys2prv};
use crate::process;
use crate::tables::Table;
use crate::tables::catalog::{self, Request};
use client::Client;
use reference::Reference;
use tally::Tally;

pub struct Checker {
    wakeline: PathBuf,
    nsys2prv: Nsys2prv,
    sql: Tally,
    published: Tally,
    unread_outputs: Vec<PathBuf>,
    clients_run: usize,
}

impl Checker {
    pub fn new(wakeline: PathBuf, corpus: &Corpus) -> Result<Self> {
        Ok(Self {
            wakeline,
            nsys2prv: Nsys2prv::install(NSYS2PRV_RELEASE, corpus)?,
            sql: Tally::default(),
            published: Tally::default(),
            unread_outputs: corpus.published_outputs()?,
            clients_run: 0,
        })
    }

    pub fn check(&mut self, name: &str, job: &Job, report: &mut Report) -> Result<()> {
        if let [export] = &job.exports[..] {
            let folder = job.folder("tables")?;
            self.against_sql(export, &folder, report)?;
            for packed in &job.packed {
                self.against_published(packed, export, &folder, report)?;
            }
        }
        if let Some((_, range)) = client::JOBS.iter().find(|(job, _)| *job == name) {
            Client { nsys2prv: &self.nsys2prv, wakeline: &self.wakeline, job }.check(range, report);
            self.clients_run += 1;
        }
        Ok(())
    }

    /// Prints the counts. After a `whole` run, returns whether nothing went unchecked.
    pub fn finish(&self, whole: bool) -> bool {
        self.sql.print("SQL");
        self.published.print("published outputs");
        if !whole {
            return true;
        }
        for file in &self.unread_outputs {
            println!("FAILED {file:?} is named after no export");
        }
        let (run, due) = (self.clients_run, client::JOBS.len());
        println!("nsys2prv had wakeline as its nsys on {run} of {due} jobs");
        self.sql.all_had_rows() && self.unread_outputs.is_empty() && run == due
    }

    fn against_sql(&mut self, export: &Path, folder: &Path, report: &mut Report) -> Result<()> {
        let reference = Reference::open(export, folder)?;
        // `findings` alone ranks all rules with their defaults, so it follows a batch of those.
        let batches = [
            ("stats", catalog::reports()),
            ("analyze", catalog::rules(false, "")),
            ("analyze", vec![Request("findings:rows=3".into())]),
            ("analyze", catalog::rules(true, ":rows=-1")),
        ];
        let mut with_rows = 0;
        for (command, requests) in batches {
            let tables = report.record(command, self.tables(command, &requests, export, folder));
            for (request, ours) in requests.iter().zip(tables.unwrap_or_default()) {
                let compared = reference.expect(request)?.compare(ours);
                self.sql.add(&request.0, &compared);
                with_rows += usize::from(report.record(&request.0, compared) > Some(0));
            }
        }
        report.notes.push(format!("{with_rows} tables equal SQL"));
        Ok(())
    }

    fn against_published(
        &mut self,
        packed: &Path,
        export: &Path,
        folder: &Path,
        report: &mut Report,
    ) -> Result<()> {
        for (ending, file) in published::files(packed)? {
            self.unread_outputs.retain(|unread| *unread != file);
            let outputs = published::read(&ending, &file)?;
            let requests: Vec<_> = outputs.iter().map(|output| output.request.clone()).collect();
            let tables = report.record("stats", self.tables("stats", &requests, export, folder));
            for (output, ours) in outputs.iter().zip(tables.unwrap_or_default()) {
                let compared = output.compare(&ours);
                self.published.add(&output.request.0, &compared);
                report.record(&format!("published {}", output.request.0), compared);
            }
        }
        Ok(())
    }

    /// One run for all requests, so that they share their scans.
    fn tables(
        &self,
        command: &str,
        requests: &[Request],
        export: &Path,
        folder: &Path,
    ) -> Result<Vec<Table>> {
        let mut wakeline = Command::new(&self.wakeline);
        wakeline.current_dir(folder).args([command, "-q", "-f", "csv", "-o", "out", "-r"]);
        process::run(wakeline.arg(catalog::list(requests)).arg(export))?;
        let take = |request: &Request| {
            let file = folder.join(request.file_name("out"));
            let table = Table::read_csv(&file)?;
            fs::remove_file(file)?;
            Ok(table)
        };
        requests.iter().map(take).collect()
    }
}
