//! Parses `CREATE TABLE`.

use super::literal::MAX_NESTING;
use super::tokens::{Token, Tokens};
use super::{Affinity, Literal};

/// No build of SQLite allows more.
const MAX_COLUMNS: usize = 32767;

const TABLE_CONSTRAINTS: &[&str] = &["CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"];

const COLUMN_CONSTRAINTS: &[&str] = &[
    "AS",
    "CHECK",
    "COLLATE",
    "CONSTRAINT",
    "DEFAULT",
    "DEFERRABLE",
    "NOT",
    "NULL",
    "PRIMARY",
    "REFERENCES",
    "UNIQUE",
];

#[derive(Debug, Default)]
pub(crate) struct Definition {
    pub names: Vec<String>,
    pub columns: Vec<Column>,
    /// The `INTEGER PRIMARY KEY` column. Records hold NULL for it, and its value is the rowid.
    pub rowid_alias: Option<usize>,
    pub without_rowid: bool,
    /// Such a column is computed on reading, and has no place in the record.
    pub has_virtual_column: bool,
}

#[derive(Debug)]
pub(crate) struct Column {
    pub affinity: Affinity,
    /// `None` if it takes SQLite to evaluate it.
    pub default: Option<Literal>,
    /// Only this exact type can make a rowid alias; `INT` cannot.
    is_declared_integer: bool,
}

impl Definition {
    /// `None` for anything but an ordinary table with at least one column.
    pub fn parse(sql: &[u8]) -> Option<Self> {
        let mut tokens = Tokens::new(sql);
        if !(tokens.eat("CREATE") && tokens.eat("TABLE")) {
            return None;
        }
        let Token::Group(body) = tokens.find(|token| matches!(token, Token::Group(_)))? else {
            return None;
        };
        let has_option = |option| tokens.clone().any(|token| token.is(option));
        let is_strict = has_option("STRICT");
        let mut definition = Self { without_rowid: has_option("WITHOUT"), ..Self::default() };

        let mut body = Tokens::new(body);
        while body.peek().is_some_and(|token| !token.is_any(TABLE_CONSTRAINTS)) {
            definition.parse_column(&mut body, is_strict)?;
        }
        // Table constraints need no commas between them, so search all of them at once.
        if body.any(|token| token.is("PRIMARY")) && body.eat("KEY") {
            let key = sole_key_column(body.next()?).and_then(|name| definition.position(&name));
            definition.rowid_alias = key.filter(|&key| definition.columns[key].is_declared_integer);
        }
        (!definition.columns.is_empty()).then_some(definition)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|column| column.eq_ignore_ascii_case(name))
    }

    /// Reads one column and the comma after it.
    fn parse_column(&mut self, tokens: &mut Tokens<'_>, is_strict: bool) -> Option<()> {
        if self.columns.len() == MAX_COLUMNS {
            return None;
        }
        self.names.push(name(tokens.next()?)?);
        let mut column = Column::of_type(tokens.span_while(continues_type), is_strict);
        while let Some(token) = tokens.next().filter(|&token| token != Token::Symbol(b',')) {
            if token.is("PRIMARY") && tokens.eat("KEY") {
                // An old bug that SQLite keeps: `DESC` prevents the alias, but only in this form.
                if column.is_declared_integer && !tokens.eat("DESC") {
                    self.rowid_alias = Some(self.columns.len());
                }
            } else if token.is("SET") {
                // `ON DELETE SET DEFAULT` is followed by no value.
                tokens.eat("DEFAULT");
            } else if token.is("DEFAULT") {
                column.default = Literal::parse(tokens, column.affinity);
            } else if token.is("AS") {
                tokens.next()?;
                self.has_virtual_column |= !tokens.eat("STORED");
            }
        }
        self.columns.push(column);
        Some(())
    }
}

impl Column {
    fn of_type(declared: &[u8], is_strict: bool) -> Self {
        let mut tokens = Tokens::new(declared);
        let unquoted =
            tokens.next().filter(|it| matches!(it, Token::Quoted(_))).and_then(Token::text);
        let declared = unquoted.as_deref().unwrap_or(declared);
        let is = |name: &[u8]| declared.eq_ignore_ascii_case(name) && tokens.peek().is_none();
        Self {
            affinity: if is_strict && is(b"ANY") {
                Affinity::Blob
            } else {
                Affinity::of_type(declared)
            },
            default: Some(Literal::Null),
            is_declared_integer: is(b"INTEGER"),
        }
    }
}

fn continues_type(tokens: &Tokens<'_>) -> bool {
    let mut ahead = tokens.clone();
    match ahead.next() {
        None | Some(Token::Symbol(_)) => false,
        // Not a reserved word, so on its own it can be part of a type.
        Some(word) if word.is("GENERATED") => !ahead.eat("ALWAYS"),
        Some(token) => !token.is_any(COLUMN_CONSTRAINTS),
    }
}

/// The column in `PRIMARY KEY (..)`, if there is just one. It may be in further parentheses.
fn sole_key_column(mut key: Token<'_>) -> Option<String> {
    for _ in 0..MAX_NESTING {
        let Token::Group(inside) = key else { break };
        let mut tokens = Tokens::new(inside);
        key = tokens.next()?;
        if tokens.any(|token| token == Token::Symbol(b',')) {
            return None;
        }
    }
    name(key)
}

fn name(token: Token<'_>) -> Option<String> {
    Some(String::from_utf8_lossy(&token.text()?).into_owned())
}
