//! What a report or a rule is called, what it takes and what it shows.

use serde::{Deserialize, Serialize};
use wakeline_model::text::{nearest, scaled};
use wakeline_model::{Error, Kind, KindSet, Result};

use crate::analysis::AnyAnalysis;

pub struct Definition {
    pub name: &'static str,
    /// In older releases of nsys.
    pub old_name: Option<&'static str>,
    pub title: &'static str,
    /// Separated by commas. `H` and `S` are short for the columns of a total and of statistics.
    pub(crate) columns: &'static str,
    /// The unit of the total that `--spread` shows.
    pub(crate) spread_unit: Option<&'static str>,
    pub parameters: &'static [Parameter],
    /// It has no rows without each of these.
    pub data: &'static [Data],
    /// Of a rule: what to try.
    pub advice: Option<&'static str>,
    pub(crate) make: fn(&Request) -> Result<Box<dyn AnyAnalysis>>,
}

impl Definition {
    /// For struct update syntax.
    pub(crate) const BLANK: Self = Self {
        name: "",
        old_name: None,
        title: "",
        columns: "",
        spread_unit: None,
        parameters: &[],
        data: &[],
        advice: None,
        make: |_| unreachable!("every definition has its own"),
    };

    pub fn columns(&self) -> Vec<String> {
        let expand = |column: &str| match column.split_once('*').unwrap_or(("", column)) {
            (_, "H") => vec!["Time (%)".into(), "Total Time (ns)".into()],
            (prefix, "S") => ["Avg", "Med", "Min", "Max", "StdDev"]
                .map(|name| format!("{prefix}{name} (ns)"))
                .into(),
            _ => vec![column.into()],
        };
        self.columns.split(',').flat_map(expand).collect()
    }

    pub fn has_spread(&self) -> bool {
        self.spread_unit.is_some()
    }
}

pub struct Parameter {
    pub name: &'static str,
    /// `None` for a flag.
    pub default: Option<&'static str>,
    pub help: &'static str,
}

impl Parameter {
    pub(crate) const fn flag(name: &'static str, help: &'static str) -> Self {
        Self { name, default: None, help }
    }

    pub(crate) const fn value(
        name: &'static str,
        default: &'static str,
        help: &'static str,
    ) -> Self {
        Self { name, default: Some(default), help }
    }
}

/// Something that a capture may lack.
pub struct Data {
    pub(crate) kinds: KindSet,
    pub what: &'static str,
    /// The options of `nsys profile` that record it.
    pub option: &'static str,
}

impl Data {
    pub(crate) const fn new(kinds: &[Kind], what: &'static str, option: &'static str) -> Self {
        Self { kinds: KindSet::of(kinds), what, option }
    }

    pub(crate) const CALLS: Self = Self::new(&[Kind::CudaApi], "CUDA trace", "--trace=cuda");
    pub(crate) const KERNELS: Self = Self::new(&[Kind::Kernel], "CUDA kernel", "--trace=cuda");
    pub(crate) const MEMORY: Self =
        Self::new(&[Kind::Memcpy, Kind::Memset], "GPU memory", "--trace=cuda");
    pub(crate) const GPU_WORK: Self =
        Self { kinds: KindSet::GPU_WORK, what: "GPU trace", option: "--trace=cuda" };
    pub(crate) const RANGES: Self =
        Self::new(&[Kind::PushPop, Kind::StartEnd], "NV Tools Extension (NVTX)", "--trace=nvtx");
    pub(crate) const OS_CALLS: Self =
        Self::new(&[Kind::OsRuntime, Kind::Pthread], "OS Runtime trace", "--trace=osrt");
    pub(crate) const MPI: Self = Self::new(&[Kind::Mpi], "MPI event", "--trace=mpi");
}

/// Under this name serde does not try to borrow it.
pub(crate) type Known = &'static Definition;

/// How a definition goes to another process.
pub(crate) mod by_name {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Known;

    pub fn serialize<S: Serializer>(definition: &Known, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(definition.name)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Known, D::Error> {
        let name = String::deserialize(from)?;
        let found = crate::REPORTS.iter().chain(crate::RULES).find(|known| known.name == name);
        found.copied().ok_or_else(|| serde::de::Error::custom("there is no such report"))
    }
}

/// A definition with the arguments that a user gave it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    #[serde(with = "by_name")]
    pub definition: Known,
    /// As it was typed: `name[:argument...]`.
    pub text: String,
    pub(crate) layout: crate::Layout,
    pub(crate) lacks_payloads: bool,
}

impl Request {
    pub(crate) fn new(definition: &'static Definition, text: &str) -> Self {
        Self { definition, text: text.into(), layout: Default::default(), lacks_payloads: false }
    }

    /// `noun` is `report` or `rule`, and `lacking` has the prefixes of those that only nsys has.
    pub fn parse(
        text: &str,
        noun: &str,
        known: &[&'static Definition],
        lacking: &[&str],
    ) -> Result<Self> {
        let name = text.split(':').next().unwrap_or_default();
        let list = format!("--help-{noun}s lists them");
        let Some(definition) =
            known.iter().find(|known| known.name == name || known.old_name == Some(name))
        else {
            if lacking.iter().any(|prefix| name.starts_with(prefix)) {
                let cause = format!(
                    "wakeline lacks the {noun} {name:?}: it has no graphics, network or system-call {noun}s"
                );
                return Err(Error::usage(
                    cause,
                    format!("use nsys for it; for the others, {list}"),
                ));
            }
            let names = known.iter().flat_map(|known| [Some(known.name), known.old_name]).flatten();
            let advice = nearest(name, names).unwrap_or_default();
            return Err(Error::usage(
                format!("there is no {noun} {name:?}"),
                format!("{advice} {list}"),
            ));
        };
        let request = Self::new(definition, text);
        request.arguments().try_for_each(|(key, value)| request.check(key, value, noun))?;
        (definition.make)(&request)?;
        Ok(request)
    }

    fn arguments(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let given = self.text.split(':').skip(1).filter(|argument| !argument.is_empty());
        given.map(|argument| {
            argument.split_once('=').map_or((argument, None), |(key, value)| (key, Some(value)))
        })
    }

    fn check(&self, key: &str, value: Option<&str>, noun: &str) -> Result<()> {
        let Definition { name, parameters, .. } = self.definition;
        let help = format!("see --help-{noun}s {name}");
        let cause = match parameters.iter().find(|parameter| parameter.name == key) {
            Some(parameter) if parameter.default.is_some() == value.is_some() => return Ok(()),
            Some(Parameter { default: Some(default), .. }) => {
                format!("{name}:{key} needs a value, as in {key}={default}")
            }
            Some(_) => format!("{name}:{key} takes no value"),
            None => {
                let advice = nearest(key, parameters.iter().map(|parameter| parameter.name));
                let advice =
                    advice.map_or("it takes none".into(), |advice| format!("{advice} {help}"));
                return Err(Error::usage(format!("{name} has no argument {key:?}"), advice));
            }
        };
        Err(Error::usage(cause, help))
    }

    /// Whether events must be told apart by rank or device.
    pub(crate) fn is_split(&self) -> bool {
        self.layout.split.is_some() || self.layout.spread
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.arguments().any(|(key, _)| key == flag)
    }

    fn value(&self, name: &str) -> &str {
        let given =
            self.arguments().filter(|(key, _)| *key == name).last().and_then(|(_, value)| value);
        let default =
            || self.definition.parameters.iter().find(|known| known.name == name)?.default;
        given.or_else(default).expect("the parameter is declared")
    }

    pub(crate) fn invalid(&self, name: &str, remedy: &str) -> Error {
        Error::usage(
            format!("{}:{name} cannot be {:?}", self.definition.name, self.value(name)),
            remedy,
        )
    }

    /// A number that may have a fraction, times `unit`.
    pub(crate) fn number(&self, name: &str, unit: i128) -> Result<i64> {
        let number = scaled(self.value(name), unit).and_then(|number| number.try_into().ok());
        number.ok_or_else(|| self.invalid(name, "give a number that is not negative"))
    }

    pub(crate) fn count(&self, name: &str) -> Result<usize> {
        self.value(name)
            .parse()
            .map_err(|_| self.invalid(name, "give a whole number that is not negative"))
    }

    pub(crate) fn rows(&self) -> Result<usize> {
        if self.value("rows") == "-1" {
            return Ok(usize::MAX);
        }
        self.count("rows").map_err(|_| self.invalid("rows", "give a whole number, or -1 for all"))
    }
}
