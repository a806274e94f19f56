//! Random histories of one table, `t`.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use crate::fixture::Fixture;

const TYPES: &[&str] =
    &["", "INTEGER", "INT", "REAL", "DOUBLE PRECISION", "TEXT", "BLOB", "DECIMAL(10, 2)"];

const DEFAULTS: &[&str] = &[
    "",
    "",
    "DEFAULT 7",
    "DEFAULT '-2.5'",
    "DEFAULT '12'",
    "DEFAULT 'a, ''b)'",
    "DEFAULT x'00ff'",
];

const COMMENTS: &[&str] = &[
    " ",
    " -- a, b, c\n",
    " -- the thread's id\n",
    " -- \"REFERENCES (other, `id\n",
    " -- in [0, 1), PRIMARY KEY /*\n",
    " /* ), ' -- */ ",
];

/// What goes before and after the other columns. In the last three, `id` is not the rowid.
const KEYS: &[(&str, &str)] = &[
    ("id INTEGER PRIMARY KEY,", ""),
    ("", ", id integer NOT NULL PRIMARY KEY"),
    ("id INTEGER,", ", PRIMARY KEY (id DESC)"),
    ("id INTEGER,", ""),
    ("id INT PRIMARY KEY,", ""),
    ("id INTEGER PRIMARY KEY DESC,", ""),
];

#[derive(Clone, Debug)]
pub struct Plan {
    page_size: usize,
    reserved_len: u8,
    auto_vacuum: &'static str,
    key: (&'static str, &'static str),
    columns: Vec<Column>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Column {
    declared_type: &'static str,
    default: &'static str,
    comments: [&'static str; 2],
}

#[derive(Clone, Debug)]
enum Step {
    /// `values` is used in a cycle. Each row is written `repeats` times, so that neighbours share
    /// their record header.
    Insert {
        first_id: i64,
        count: usize,
        repeats: usize,
        values: Vec<Cell>,
    },
    AddColumn(Column),
    /// Deletes every other stretch of this many ids.
    Delete(i64),
    /// Rewrites every row whose id is a multiple of `step`.
    Update {
        step: i64,
        value: Cell,
    },
    /// Takes pages from the middle of the file, then frees them.
    GrowNeighbour,
    EmptyNeighbour,
}

#[derive(Clone, Debug)]
enum Cell {
    Short(Value),
    /// The length is in hundredths of a page.
    Long {
        len: usize,
        is_text: bool,
    },
}

pub fn plans() -> impl Strategy<Value = Plan> {
    // Small pages make deep trees out of few rows.
    let page_size = prop_oneof![Just(512), (9..=16).prop_map(|bits| 1_usize << bits)];
    let columns = prop_oneof![4 => vec(column(), 1..8), 1 => vec(column(), 25..70)];
    let steps = (insert(), vec(step(), 0..7))
        .prop_map(|(first, rest)| [first].into_iter().chain(rest).collect());
    let auto_vacuum = select(&["NONE", "FULL", "INCREMENTAL"]);
    (page_size, select(&[0, 0, 7, 32]), auto_vacuum, select(KEYS), columns, steps).prop_map(
        |(page_size, reserved_len, auto_vacuum, key, columns, steps)| Plan {
            page_size,
            reserved_len,
            auto_vacuum,
            key,
            columns,
            steps,
        },
    )
}

fn column() -> impl Strategy<Value = Column> {
    (select(TYPES), select(DEFAULTS), [select(COMMENTS), select(COMMENTS)])
        .prop_map(|(declared_type, default, comments)| Column { declared_type, default, comments })
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => insert(),
        3 => column().prop_map(Step::AddColumn),
        2 => (1..60_i64).prop_map(Step::Delete),
        1 => (2..9_i64, cell()).prop_map(|(step, value)| Step::Update { step, value }),
        1 => Just(Step::GrowNeighbour),
        1 => Just(Step::EmptyNeighbour),
    ]
}

fn insert() -> impl Strategy<Value = Step> {
    (integer(), 0..150_usize, 1..4_usize, vec(cell(), 1..24)).prop_map(
        |(first_id, count, repeats, values)| Step::Insert { first_id, count, repeats, values },
    )
}

/// Every width is equally likely.
fn integer() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(integer, shift)| integer >> shift)
}

fn cell() -> impl Strategy<Value = Cell> {
    let short = prop_oneof![
        2 => Just(Value::Null),
        1 => (0..=1_i64).prop_map(Value::Integer),
        6 => integer().prop_map(Value::Integer),
        1 => integer().prop_map(|integer| Value::Real(integer as f64)),
        1 => proptest::num::f64::ANY.prop_map(Value::Real),
        1 => "[a\\x00é1.]{0,12}".prop_map(Value::Text),
        1 => vec(any::<u8>(), 0..70).prop_map(Value::Blob),
    ];
    let long = (1..350_usize, any::<bool>()).prop_map(|(len, is_text)| Cell::Long { len, is_text });
    prop_oneof![15 => short.prop_map(Cell::Short), 1 => long]
}

impl Plan {
    pub fn build(&self) -> Fixture {
        let Self { page_size, auto_vacuum, key: (before, after), .. } = self;
        let columns: Vec<_> = self.columns.iter().enumerate().map(|(i, it)| it.sql(i)).collect();
        let fixture = Fixture::new(&format!(
            "PRAGMA page_size = {page_size}; PRAGMA auto_vacuum = {auto_vacuum}; VACUUM"
        ))
        .reserving(self.reserved_len)
        .with("CREATE TABLE neighbour(filler)")
        .with(&format!("CREATE TABLE t({before} {} {after})", columns.join(",")));

        let mut width = columns.len();
        for step in &self.steps {
            match step {
                Step::Insert { first_id, count, repeats, values } => {
                    let ids = (0..*count as i64).map(|i| first_id.wrapping_add(i));
                    self.insert(&fixture, width, ids, *repeats, values);
                }
                Step::AddColumn(column) => {
                    fixture.run(&format!("ALTER TABLE t ADD COLUMN {}", column.sql(width)));
                    width += 1;
                }
                Step::Delete(len) => fixture.run(&format!("DELETE FROM t WHERE id / {len} % 2")),
                Step::Update { step, value } => {
                    let update = format!("UPDATE t SET c0 = ? WHERE id % {step} = 0");
                    fixture.sqlite.execute(&update, [value.expand(*page_size)]).unwrap();
                }
                Step::GrowNeighbour => {
                    fixture.run(&format!("INSERT INTO neighbour SELECT zeroblob(5 * {page_size})"));
                }
                Step::EmptyNeighbour => {
                    fixture.run("DELETE FROM neighbour; PRAGMA incremental_vacuum(2)");
                }
            }
        }
        fixture
    }

    fn insert(
        &self,
        fixture: &Fixture,
        width: usize,
        ids: impl Iterator<Item = i64>,
        repeats: usize,
        cells: &[Cell],
    ) {
        let values: Vec<_> = cells.iter().map(|cell| cell.expand(self.page_size)).collect();
        let names: String = (0..width).map(|i| format!(", c{i}")).collect();
        let sql = format!("REPLACE INTO t(id{names}) VALUES (?{})", ", ?".repeat(width));
        let mut statement = fixture.sqlite.prepare(&sql).unwrap();
        // Wide rows of long values would otherwise take tens of megabytes.
        let row_len = cells.iter().map(|cell| cell.len(self.page_size)).sum::<usize>() * width;
        let max_rows = 1 + (1 << 20) * cells.len() / row_len;

        fixture.run("BEGIN");
        for (i, id) in ids.take(max_rows).enumerate() {
            let row = values.iter().cycle().skip(i / repeats % values.len()).take(width);
            let id = Value::Integer(id);
            statement.execute(params_from_iter([&id].into_iter().chain(row))).unwrap();
        }
        fixture.run("COMMIT");
    }
}

impl Column {
    fn sql(&self, position: usize) -> String {
        let Self { declared_type, default, comments: [first, second] } = self;
        // SQLite cannot add a column that ends in a `--` comment, hence the constraint.
        format!("{first}c{position} {declared_type} {default}{second}NULL")
    }
}

impl Cell {
    /// Roughly how many bytes it takes.
    fn len(&self, page_size: usize) -> usize {
        match self {
            Self::Short(_) => 8,
            Self::Long { len, .. } => len * page_size / 100,
        }
    }

    fn expand(&self, page_size: usize) -> Value {
        match self {
            Self::Short(value) => value.clone(),
            Self::Long { is_text: true, .. } => Value::Text(long_text(self.len(page_size))),
            Self::Long { .. } => Value::Blob(long_text(self.len(page_size)).into()),
        }
    }
}

/// Its period is a prime that divides no page's capacity, so a misplaced piece shows.
pub fn long_text(len: usize) -> String {
    let mut text = ('!'..).take(89).collect::<String>().repeat(len / 89 + 1);
    text.truncate(len);
    text
}
