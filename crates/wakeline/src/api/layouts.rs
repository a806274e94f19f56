//! Which lists of a command's JSON become tables. The types are declared, so that a table without
//! rows has them too.

use serde_json::Value as Json;

use super::Type::{self, Boolean, Integer, Real, Text};
use super::table::Builder;
use super::{Remarks, Table, Value};

pub struct Layout {
    name: &'static str,
    /// A JSON pointer to the list.
    rows: &'static str,
    /// Fields of a row, separated by spaces. `a/b` becomes the column `a_b`, and `a/*` is every
    /// field of `a` under its own name. A list becomes its JSON text.
    columns: &'static [(Type, &'static str)],
}

const fn layout(
    name: &'static str,
    rows: &'static str,
    columns: &'static [(Type, &'static str)],
) -> Layout {
    Layout { name, rows, columns }
}

#[rustfmt::skip]
pub const EFFICIENCY: &[Layout] = &[layout("runs", "/runs", &[
    (Text, "name range"), (Integer, "ranks threads devices"), (Real, "metrics/*"),
    (Integer, "runtime_ns ideal_runtime_ns useful_total_ns useful_mean_ns useful_max_ns kernel_total_ns"),
])];

#[rustfmt::skip]
pub const STRAGGLERS: &[Layout] = &[
    layout("stragglers", "/stragglers", &[
        (Integer, "rank"), (Text, "cause"), (Integer, "lost_ns"), (Text, "host"), (Integer, "device"),
        (Text, "gpu_uuid"), (Real, "slowdown"), (Boolean, "is_persistent moves"), (Integer, "from_ns to_ns"),
    ]),
    layout("hangs", "/hangs", &[
        (Text, "operation group"), (Integer, "completed since_ns"), (Boolean, "is_certain"),
        (Text, "entered missing blocked"),
    ]),
    layout("critical_path", "/critical_path/ranks", &[(Integer, "rank work_ns")]),
];

const PARTS: &[(Type, &str)] = &[(Text, "kind name"), (Integer, "a_ns b_ns change_ns")];

#[rustfmt::skip]
pub const DIFF: &[Layout] = &[
    layout("parts", "/wall/parts", PARTS),
    layout("step_parts", "/step/parts", PARTS),
    layout("shifts", "/shifts", &[
        (Text, "kind name"), (Integer, "effect_ns"), (Text, "verdict"), (Boolean, "shape_changed"),
        (Integer, "a/count b/count a/mean_ns b/mean_ns a/median_ns b/median_ns a/p99_ns b/p99_ns"),
    ]),
    layout("workers", "/workers", &[
        (Integer, "rank"), (Text, "host"), (Integer, "device"),
        (Integer, "busy/change_ns own/change_ns transfer/change_ns waiting/change_ns"), (Text, "own/verdict"),
    ]),
];

#[rustfmt::skip]
pub const VERDICT: &[Layout] = &[
    layout("findings", "/findings", &[(Text, "key title"), (Integer, "lost_ns"), (Text, "text advice")]),
];

#[rustfmt::skip]
pub const INFO: &[Layout] = &[layout("ranks", "/ranks", &[
    (Integer, "rank pid"), (Text, "host devices file"), (Integer, "offset_ns"), (Text, "alignment"),
])];

impl Layout {
    pub(super) fn table(&self, json: &Json, remarks: Remarks) -> Table {
        let rows = json.pointer(self.rows).and_then(Json::as_array).map_or(&[][..], |rows| rows);
        let mut fields = Vec::new();
        for &(class, paths) in self.columns {
            for path in paths.split(' ') {
                let Some(parent) = path.strip_suffix("/*") else {
                    fields.push((path.replace('/', "_"), format!("/{path}"), class));
                    continue;
                };
                let keys = rows.first().and_then(|row| row[parent].as_object());
                let keys = keys.into_iter().flat_map(|object| object.keys());
                fields.extend(keys.map(|key| (key.clone(), format!("/{parent}/{key}"), class)));
            }
        }
        let mut table = Builder::new(fields.iter().map(|(name, _, class)| (&**name, *class)));
        for row in rows {
            for (column, (_, pointer, _)) in table.columns.iter_mut().zip(&fields) {
                match row.pointer(pointer).unwrap_or(&Json::Null) {
                    Json::Null => column.push(Value::Null),
                    Json::Bool(truth) => column.push(Value::Boolean(*truth)),
                    Json::Number(number) => {
                        let real = || number.as_f64().map_or(Value::Null, Value::Real);
                        column.push(number.as_i64().map_or_else(real, Value::Integer));
                    }
                    Json::String(text) => column.push(Value::Text(text)),
                    nested => column.push(Value::Text(&nested.to_string())),
                }
            }
        }
        table.finish(self.name, remarks)
    }
}
