//! A table in memory.

use std::fmt;

use wakeline_model::Cell;
use wakeline_render::{Format, Medium};

use super::{Column, Remarks, Type, Value};

/// Named, typed columns of one length. It displays as aligned text.
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    columns: Vec<Column>,
    len: usize,
    pub(super) remarks: Remarks,
}

impl Table {
    /// The report or rule as it was asked for, or else what its rows are.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Their names differ: one that repeats ends in `:1`, `:2` and so on.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name() == name)
    }

    /// What makes its figures doubtful, such as a skipped input or a missing rank.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }

    /// What was dropped, clipped or inferred, and why it is empty.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }

    /// Its first `rows` in one of the formats of `wakeline stats`.
    #[doc(hidden)]
    pub fn render(&self, format: &str, rows: usize) -> super::Result<String> {
        let names: Vec<_> = self.columns.iter().map(|column| column.name().to_owned()).collect();
        let mut text = String::new();
        let mut writer = Format::parse(format)?.begin(&names, Medium::Pipe, &mut text);
        for row in 0..rows.min(self.len) {
            let cells = self.columns.iter().map(|column| match column.get(row) {
                Value::Null => Cell::Unknown,
                Value::Boolean(truth) => Cell::text(truth.to_string()),
                Value::Integer(number) => Cell::Id(number),
                Value::Real(number) => wakeline_sql::real_cell(number),
                Value::Text(text) => Cell::text(text),
            });
            writer.row(&cells.collect::<Vec<_>>(), &mut text);
        }
        writer.finish(&mut text);
        Ok(text)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render("column:nofmt", self.len).map_err(|_| fmt::Error)?)
    }
}

pub(super) struct Builder {
    pub columns: Vec<Column>,
}

impl Builder {
    /// A column of [`Type::Null`] takes the type of its values.
    pub fn new<'a>(headings: impl IntoIterator<Item = (&'a str, Type)>) -> Self {
        let mut columns = Vec::<Column>::new();
        for (name, class) in headings {
            let numbered = (1..).map(|count| format!("{name}:{count}"));
            let mut names = [name.to_owned()].into_iter().chain(numbered);
            let free = names.find(|name| columns.iter().all(|column| column.name() != name));
            columns.push(Column::new(free.expect("the numbers go on"), class));
        }
        Self { columns }
    }

    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = Value<'a>>) {
        self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }

    pub fn push_cells(&mut self, row: &[Cell<'_>]) {
        self.push(row.iter().map(|cell| match *cell {
            Cell::Empty | Cell::Unknown => Value::Null,
            Cell::Id(number) => Value::Integer(number),
            Cell::Number { scaled, places } => number(scaled, places),
            Cell::Text(ref text) => Value::Text(text),
        }));
    }

    /// Gives the columns that had no value a type by their names.
    pub fn settle(&mut self, class: impl Fn(&str) -> Type) {
        for column in self.columns.iter_mut().filter(|column| column.value_type() == Type::Null) {
            column.convert(class(column.name()));
        }
    }

    pub fn finish(self, name: &str, mut remarks: Remarks) -> Table {
        for column in self.columns.iter().filter(|column| column.is_mixed) {
            let became = if column.value_type() == Type::Text { "text" } else { "floating point" };
            let name = column.name();
            remarks
                .warnings
                .push(format!("{name:?} has values of several types; all are {became}"));
        }
        let len = self.columns.first().map_or(0, |column| column.values().len());
        Table { name: name.into(), columns: self.columns, len, remarks }
    }
}

/// What parsing the command's digits would give.
fn number(scaled: i128, places: u8) -> Value<'static> {
    match i64::try_from(scaled) {
        Ok(whole) if places == 0 => Value::Integer(whole),
        // Both sides are exact, so the quotient is rounded once.
        Ok(digits) if digits.unsigned_abs() <= 1 << 53 && places <= 15 => {
            Value::Real(digits as f64 / 10u64.pow(places.into()) as f64)
        }
        _ => Value::Real(format!("{scaled}e-{places}").parse().expect("it is a number")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn value() -> impl Strategy<Value = Value<'static>> {
        prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::Boolean),
            (-99..99i64).prop_map(Value::Integer),
            (-99..99).prop_map(|halves| Value::Real(f64::from(halves) / 2.0)),
            prop::sample::select(&["", "é", "gemm"][..]).prop_map(Value::Text),
        ]
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_number_equals_its_printed_digits(bits: i64, shift in 0..64u32, places in 1..20u8) {
            let scaled = i128::from(bits >> shift);
            let printed = wakeline_render::plain_number(&Cell::Number { scaled, places });
            prop_assert_eq!(number(scaled, places), Value::Real(printed.parse().unwrap()));
        }

        #[test]
        fn a_column_keeps_what_it_was_given(kinds in vec(value(), 1..4), picks in vec(0..6usize, 0..40)) {
            let given: Vec<_> = picks.iter().map(|&pick| kinds[pick % kinds.len()]).collect();
            let mut builder = Builder::new([("x", Type::Null)]);
            given.iter().for_each(|&value| builder.push([value]));
            let table = builder.finish("", Remarks::default());
            let column = &table.columns()[0];
            let show = |value: Value<'_>| (value == Value::Null, value.to_string());
            prop_assert!(column.values().map(show).eq(given.iter().copied().map(show)));
            let is_text = |value: &Value<'_>| matches!(value, Value::Null | Value::Text(_));
            let was_changed = column.value_type() == Type::Text && !given.iter().all(is_text);
            prop_assert_eq!(table.warnings().len(), usize::from(was_changed));
        }
    }
}
