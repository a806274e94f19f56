//! The TOML file of `--config`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use wakeline_engine::timeline::DomainFilter;
use wakeline_formats::paraver::Style;
use wakeline_model::text::one_line;
use wakeline_model::{Domain, Error, Result};

type Others = BTreeMap<String, IgnoredAny>;

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    capabilities: Capabilities,
    #[serde(flatten)]
    others: Others,
}

#[derive(Default, Deserialize)]
struct Capabilities {
    #[serde(default)]
    nvtx: Nvtx,
    #[serde(flatten)]
    others: Others,
}

#[derive(Default, Deserialize)]
struct Nvtx {
    default: Option<Policy>,
    #[serde(default)]
    domains: BTreeMap<String, DomainConfig>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Policy {
    Include,
    Exclude,
}

#[derive(Deserialize)]
struct DomainConfig {
    event_type: Option<u32>,
    translate: Option<bool>,
    payloads: Option<bool>,
    #[serde(flatten)]
    others: Others,
}

pub fn apply(
    path: &Path,
    (filter, style): (&mut DomainFilter, &mut Style),
    warnings: &mut Vec<String>,
) -> Result<()> {
    let text = super::read_text(path)?;
    let invalid = |problem: String| {
        let remedy = "see docs/from/nsys2prv.md for its keys and values";
        Error::input(path, format!("is not a valid configuration: {}", one_line(&problem)), remedy)
    };
    let config: Config = toml::from_str(&text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        invalid(format!("line {line}: {}", error.message()))
    })?;
    let Capabilities { nvtx, others } = config.capabilities;
    let mut ignored: Vec<_> =
        [config.others, others, nvtx.others].into_iter().flat_map(Others::into_keys).collect();
    filter.hide_others = nvtx.default == Some(Policy::Exclude);
    for (name, settings) in nvtx.domains {
        let is_default = name.is_empty() || name.eq_ignore_ascii_case("default");
        let domain = if is_default { Domain::Default } else { Domain::Named(name) };
        filter.shown.insert(domain.clone(), settings.translate.unwrap_or(true));
        filter.without_payloads.extend((settings.payloads == Some(false)).then(|| domain.clone()));
        if let Some(number) = settings.event_type {
            style.set_domain_type(domain, number).map_err(invalid)?;
        }
        ignored.extend(settings.others.into_keys());
    }
    warnings.extend(
        ignored.iter().map(|key| format!("{path:?}: the key {key:?} is not known, and is ignored")),
    );
    Ok(())
}
