//! Reads the small tables in which an export describes itself.

use std::path::Path;

use wakeline_model::{Communicator, Description, Diagnostic, Severity};
use wakeline_sqlite_scan::{Buffers, Database, Error, Row};

use super::environment::Environment;
use super::events::MAX_TIME;
use super::tables::EventTable;
use super::{columns, devices, each_row, facts, pid_of, text};

/// The description, and the shift that the export's times include.
pub fn describe(
    database: &Database,
    path: &Path,
    tables: &[(EventTable, Vec<u32>)],
) -> Result<(Description, i64), Error> {
    let mut about = Description { path: path.into(), ..Description::default() };
    let (mut shift, mut payload_forms_off) = (0, 0);
    for table in ["EXPORT_META_DATA", "META_DATA_EXPORT"] {
        each_row(database, table, &["name", "value"], |row| match row.bytes(0) {
            Some(b"EXPORT_PRODUCT_VERSION") => about.exporter_version = text(row, 1),
            Some(b"EXPORT_SCHEMA_VERSION") => about.schema_version = text(row, 1),
            Some(b"EXPORT_CONFIG_TIME_SHIFT") => shift = number(row, 1).unwrap_or(0),
            Some(b"EXPORT_PARAM_INCLUDE_JSON" | b"EXPORT_PARAM_INCLUDE_BLOBS") => {
                payload_forms_off += u32::from(row.bytes(1) == Some(b"false"));
            }
            _ => {}
        })?;
    }
    about.lacks_payloads = payload_forms_off == 2;
    each_row(database, "TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], |row| {
        about.start_utc_ns = number(row, 0).filter(|&time| time > 0);
    })?;
    each_row(database, "ANALYSIS_DETAILS", &["duration"], |row| {
        about.duration_ns = number(row, 0).filter(|ns| (1..MAX_TIME).contains(ns));
    })?;
    if shift == 0
        && let Some(earliest) = epoch_times(database, tables)?
    {
        shift = *about.start_utc_ns.get_or_insert(earliest);
    }

    let mut environment = Environment::default();
    each_row(database, "TARGET_INFO_SYSTEM_ENV", &["name", "value"], |row| match row.bytes(0) {
        Some(b"Hostname") => about.host = text(row, 1),
        Some(b"DeviceEnvironment") => environment.add_joined(row.bytes(1).unwrap_or_default()),
        _ => {}
    })?;
    each_row(database, "META_DATA_CAPTURE", &["name", "value"], |row| {
        if row.bytes(0) == Some(b"PROCESS_0:ENVIRONMENT_VARIABLE") {
            environment.add_quoted(row.bytes(1).unwrap_or_default());
        }
    })?;
    about.rank_variables = environment.rank_variables();
    about.job_variables = environment.job_variables();
    about.facts = facts::read(database, about.exporter_version.as_deref())?;
    (about.gpus, about.ordinals) = devices::read(database, environment.visible_devices())?;

    each_row(database, "PROCESSES", &["pid", "name"], |row| {
        about.process_names.extend(row.int(0).map(|pid| pid as u32).zip(text(row, 1)));
    })?;
    each_row(database, "MPI_RANKS", &["globalTid", "rank"], |row| {
        about.mpi_ranks.extend(row.int(0).map(pid_of).zip(small(row, 1)));
    })?;
    about.communicators = communicators(database, shift)?;
    about.diagnostics = diagnostics(database)?;
    Ok((about, shift))
}

fn number(row: &Row<'_>, column: usize) -> Option<i64> {
    row.int(column).or_else(|| text(row, column)?.trim().parse().ok())
}

fn small(row: &Row<'_>, column: usize) -> Option<u32> {
    row.int(column)?.try_into().ok()
}

/// The earliest of the tables' first times, if most of those count from 1970 although the export
/// does not say so.
fn epoch_times(
    database: &Database,
    tables: &[(EventTable, Vec<u32>)],
) -> Result<Option<i64>, Error> {
    let (mut epoch, mut relative, mut earliest) = (0, 0, i64::MAX);
    let mut buffers = Buffers::default();
    for (known, leaves) in tables {
        let Some(table) = database.table(&known.name) else { continue };
        database.scan(table, &leaves[..1], &["start"], &mut buffers, |row| {
            match row.int(0) {
                Some(time @ MAX_TIME..) => (epoch, earliest) = (epoch + 1, earliest.min(time)),
                Some(_) => relative += 1,
                None => {}
            }
            Ok::<_, Error>(())
        })?;
    }
    Ok((epoch > relative).then_some(earliest))
}

fn communicators(database: &Database, shift: i64) -> Result<Vec<Communicator>, Error> {
    let mut found = Vec::new();
    let (names, c) =
        columns!(rank, timestamp, commHandle, localRank, size, groupRoot, groupRootUid, members);
    each_row(database, "MPI_COMMUNICATORS", names, |row| {
        let (Some(rank), Some(handle)) = (small(row, c.rank), row.int(c.commHandle)) else {
            return;
        };
        let members = text(row, c.members).unwrap_or_default();
        let members = members.split(|c: char| !c.is_ascii_digit());
        found.push(Communicator {
            rank,
            created: row.int(c.timestamp).map_or(i64::MIN, |time| time.saturating_sub(shift)),
            handle,
            local_rank: small(row, c.localRank),
            size: small(row, c.size),
            identity: row.int(c.groupRoot).map(|root| (root, row.int(c.groupRootUid).unwrap_or(0))),
            members: members.filter_map(|member| member.parse().ok()).collect(),
        });
    })?;
    Ok(found)
}

fn diagnostics(database: &Database) -> Result<Vec<Diagnostic>, Error> {
    let mut found = Vec::new();
    let (names, c) = columns!(severity, text, globalPid);
    each_row(database, "DIAGNOSTIC_EVENT", names, |row| {
        let severity = match row.int(c.severity) {
            Some(2) => Severity::Warning,
            Some(3) => Severity::Error,
            _ => return,
        };
        let pid = row.int(c.globalPid).filter(|&id| id > 0).map(pid_of).filter(|&pid| pid != 0);
        found.extend(text(row, c.text).map(|text| Diagnostic { severity, text, pid }));
    })?;
    found.sort();
    found.dedup();
    Ok(found)
}
