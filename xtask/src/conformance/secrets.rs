//! No value of the captured environment reaches an output.
//!
//! Most values were blanked before the corpus was shared, so a search for them would prove
//! little. A copy of each export has its blanks filled with a marker, and is converted.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::converter::Converter;
use super::job::Job;
use super::totals::Totals;
use super::{require_none, sql};
use crate::corpus;

const MARKER: &str = "planted-secret";

const ENVIRONMENT: &str = "
    SELECT value FROM TARGET_INFO_SYSTEM_ENV WHERE name = 'DeviceEnvironment'
    UNION ALL SELECT value FROM META_DATA_CAPTURE WHERE name LIKE '%:ENVIRONMENT_VARIABLE'";

/// Names that an output may show, besides those of events.
const PUBLIC: &str = "
    SELECT value FROM TARGET_INFO_SYSTEM_ENV WHERE name = 'Hostname'
    UNION ALL SELECT name FROM TARGET_INFO_GPU
    UNION ALL SELECT value FROM ThreadNames JOIN StringIds ON id = nameId";

pub fn check(job: &Job, converter: &Converter, events: &Totals) -> Result<()> {
    let (input, output) = (job.folder("planted")?, job.folder("planted-trace")?);
    let mut secrets = BTreeSet::from([MARKER.to_owned()]);
    for export in &job.exports {
        let db = sql::open(export)?;
        let public = texts(&db, PUBLIC)?;
        let is_public = |value: &str| {
            events.names().chain(public.iter().map(String::as_str)).any(|name| name.contains(value))
        };
        for environment in texts(&db, ENVIRONMENT)? {
            secrets.extend(values(&environment).filter(|v| !is_public(v)).map(str::to_owned));
        }
        let copy = input.join(export.file_name().context("an export has no name")?);
        fs::copy(export, &copy)?;
        plant(&copy)?;
    }

    let inputs = corpus::list(&input)?;
    let runs = [
        ("convert", converter.convert(&inputs, &[], &output.join("out.prv"))?.printed),
        ("info", converter.info(&inputs, &[])?),
        ("info as JSON", converter.info(&inputs, &["--format", "json"])?),
    ];
    let mut outputs: Vec<_> =
        runs.map(|(name, run)| (name.to_owned(), [run.stdout, run.stderr].concat())).into();
    for file in corpus::list(&output)? {
        outputs.push((format!("{:?}", file.file_name().unwrap_or_default()), fs::read(&file)?));
    }

    let mut faults = Vec::new();
    for (name, bytes) in &outputs {
        let text = String::from_utf8_lossy(bytes);
        let leaked = secrets.iter().filter(|secret| text.contains(secret.as_str()));
        faults.extend(leaked.map(|secret| format!("{name} shows {secret:?}")));
    }
    require_none(&faults)
}

/// The values that would not turn up in an output by chance, as a rank or `true` would.
fn values(environment: &str) -> impl Iterator<Item = &str> {
    let variables = environment.split([';', '\0']).filter_map(|pair| pair.split_once('='));
    variables
        .map(|(_, value)| value.trim_matches('"'))
        .filter(|value| value.len() >= 6 && value.contains(char::is_alphabetic))
}

/// Puts the marker in every place where an export keeps an environment.
fn plant(export: &Path) -> Result<()> {
    let db = Connection::open(export)?;
    let token = format!("API_TOKEN={MARKER}");
    // Environments of other processes are strings that nothing refers to.
    db.execute("INSERT INTO StringIds (id, value) SELECT max(id) + 1, ? FROM StringIds", [&token])?;
    if sql::has_table(&db, "TARGET_INFO_SYSTEM_ENV")? {
        let rows = "name = 'DeviceEnvironment'";
        for old in texts(&db, &format!("SELECT value FROM TARGET_INFO_SYSTEM_ENV WHERE {rows}"))? {
            let separator = if old.contains('\0') { "\0" } else { ";" };
            let filled = old.replace(&format!("={separator}"), &format!("={MARKER}{separator}"));
            let update = format!("UPDATE TARGET_INFO_SYSTEM_ENV SET value = ? WHERE {rows}");
            db.execute(&update, [[token.as_str(), &filled].join(separator)])?;
        }
    }
    if sql::has_table(&db, "META_DATA_CAPTURE")? {
        db.execute_batch(&format!(
            r#"UPDATE META_DATA_CAPTURE SET value = replace(value, '=""', '="{MARKER}"')
               WHERE name LIKE '%:ENVIRONMENT_VARIABLE';
               INSERT INTO META_DATA_CAPTURE (name, value)
               VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'API_TOKEN="{MARKER}"')"#
        ))?;
    }
    Ok(())
}

fn texts(db: &Connection, query: &str) -> Result<Vec<String>> {
    let text = |row: &rusqlite::Row| {
        Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default()).into())
    };
    db.prepare(query)?.query_and_then([], text)?.collect()
}
