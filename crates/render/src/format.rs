//! The formats and their arguments.

use wakeline_model::text::nearest;
use wakeline_model::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Column,
    Table,
    Csv,
    Tsv,
    Json,
    Document,
    HtmlTable,
}

pub struct FormatHelp {
    pub name: &'static str,
    kind: Kind,
    extension: &'static str,
    pub about: &'static str,
    /// Each with what it does. One that ends in `=` takes a value.
    pub arguments: &'static [(&'static str, &'static str)],
}

const NO_HEADER: (&str, &str) = ("nohdr", "Leave out the header");
const ALIGNED: &[(&str, &str)] = &[
    NO_HEADER,
    ("nolimit", "Never shorten text or hide columns"),
    ("nofmt", "No thousands separators"),
    ("WIDTH", "One for each column in turn: . is automatic, and 0 hides it"),
];

pub const FORMATS: [FormatHelp; 7] = [
    FormatHelp {
        name: "column",
        kind: Kind::Column,
        extension: "txt",
        about: "Aligned columns",
        arguments: ALIGNED,
    },
    FormatHelp {
        name: "table",
        kind: Kind::Table,
        extension: "txt",
        about: "Aligned columns in a box",
        arguments: ALIGNED,
    },
    FormatHelp {
        name: "csv",
        kind: Kind::Csv,
        extension: "csv",
        about: "Comma-separated values",
        arguments: &[NO_HEADER],
    },
    FormatHelp {
        name: "tsv",
        kind: Kind::Tsv,
        extension: "tsv",
        about: "Tab-separated values",
        arguments: &[
            NO_HEADER,
            ("esc", "Write tabs and line breaks as \\t and \\n, and not as spaces"),
        ],
    },
    FormatHelp {
        name: "json",
        kind: Kind::Json,
        extension: "json",
        about: "An array of objects, keyed by the header",
        arguments: &[],
    },
    FormatHelp {
        name: "hdoc",
        kind: Kind::Document,
        extension: "html",
        about: "An HTML page",
        arguments: &[("title=", "The page's title"), ("css=", "The address of a style sheet")],
    },
    FormatHelp {
        name: "htable",
        kind: Kind::HtmlTable,
        extension: "html",
        about: "A bare HTML table",
        arguments: &[],
    },
];

const MAX_WIDTH: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Format {
    pub(crate) kind: Kind,
    pub extension: &'static str,
    flags: Vec<&'static str>,
    /// `None` is automatic.
    pub(crate) widths: Vec<Option<usize>>,
    pub title: Option<String>,
    pub(crate) css: Option<String>,
}

impl Format {
    /// `name[:argument...]`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut words = text.split(':');
        // Every command that has `--format` takes `text`.
        let name = words.next().map_or("", |name| if name == "text" { "column" } else { name });
        let Some(&FormatHelp { kind, extension, arguments, .. }) =
            FORMATS.iter().find(|known| known.name == name)
        else {
            let advice = nearest(name, FORMATS.iter().map(|known| known.name)).unwrap_or_default();
            return Err(Error::usage(
                format!("there is no format {name:?}"),
                format!("{advice} --help-formats lists them"),
            ));
        };
        let mut format =
            Self { kind, extension, flags: Vec::new(), widths: Vec::new(), title: None, css: None };
        // A value, such as an address, may hold colons itself.
        let mut open_value: Option<bool> = None;
        for word in words {
            let keyed = word
                .split_once('=')
                .filter(|(key, _)| kind == Kind::Document && ["title", "css"].contains(key));
            if let Some(is_title) = keyed.map(|(key, _)| key == "title").or(open_value) {
                let value = if is_title { &mut format.title } else { &mut format.css };
                *value = Some(keyed.map_or_else(
                    || format!("{}:{word}", value.take().unwrap_or_default()),
                    |(_, text)| text.into(),
                ));
                open_value = Some(is_title);
            } else if let Some(&(flag, _)) =
                arguments.iter().find(|(known, _)| *known == word && word != "WIDTH")
            {
                format.flags.push(flag);
            } else if format.is_aligned()
                && (word == "." || word.parse().is_ok_and(|width: usize| width <= MAX_WIDTH))
            {
                format.widths.push(word.parse().ok());
            } else {
                let advice = nearest(word, arguments.iter().map(|(known, _)| *known));
                let advice = advice.map_or("it takes none".into(), |advice| {
                    format!("{advice} see --help-formats {name}")
                });
                return Err(Error::usage(
                    format!("the format {name} has no argument {word:?}"),
                    advice,
                ));
            }
        }
        Ok(format)
    }

    /// Whether it is for people, who also want a title.
    pub fn is_aligned(&self) -> bool {
        matches!(self.kind, Kind::Column | Kind::Table)
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }
}
