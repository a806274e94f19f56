//! What Paraver has no place for, as comments after the header: `#wakeline` and a line of JSON.
//! Tasks and nodes count from 1.

use serde::{Deserialize, Serialize};
use wakeline_model::text::is_unsafe;

const PREFIX: &str = "#wakeline ";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    Trace {
        start_utc_ns: Option<i64>,
        #[serde(default)]
        capture_start_ns: i64,
    },
    Task {
        task: u32,
        pid: Option<u32>,
        /// Its MPI calls are ranges of the domain `MPI`, repeated in the MPI types.
        mpi_twice: bool,
        rows: Vec<RowNote>,
    },
    Device {
        node: u32,
        number: u32,
        name: Option<String>,
        uuid: Option<String>,
        bus: Option<String>,
    },
    /// One whose `c:` line lacks members, with the local ranks of those that it has.
    Communicator { id: u32, size: Option<u32>, ranks: Vec<Option<u32>> },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowNote {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tid: Option<u32>,
    /// The process's own number for the row's device.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordinal: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<u32>,
}

impl Note {
    pub fn line(&self) -> String {
        let json = serde_json::to_string(self).expect("a note has no map");
        // JSON leaves some characters that could drive a terminal or break a line.
        let escape = |c| if is_unsafe(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
        format!("{PREFIX}{}\n", json.chars().map(escape).collect::<String>())
    }

    /// `None` for another comment, or for a kind of note that a later version added.
    pub fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line.strip_prefix(PREFIX)?).ok()
    }
}
