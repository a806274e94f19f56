//! `--help-reports`, `--help-rules` and `--help-formats`.

use wakeline_analysis::{Definition, Request};
use wakeline_model::Result;
use wakeline_render::{FORMATS, Format, FormatHelp};

use super::Catalogue;
use crate::words;

/// `topic` is empty for the list, `ALL` or a name.
pub fn definitions(catalogue: &Catalogue, topic: &str) -> Result<String> {
    let Catalogue { noun, known, lacking, .. } = *catalogue;
    Ok(match topic {
        "" => {
            let rows: Vec<_> =
                known.iter().map(|one| vec![synopsis(one), one.title.into()]).collect();
            format!(
                "{}\n--help-{noun}s NAME describes one, and --help-{noun}s ALL all.\n",
                words::table(&rows)
            )
        }
        "ALL" | "all" => known.iter().map(|one| describe(one)).collect::<Vec<_>>().join("\n"),
        name => describe(Request::parse(name, noun, known, lacking)?.definition),
    })
}

fn synopsis(definition: &Definition) -> String {
    let parameters = definition.parameters.iter().map(|parameter| match parameter.default {
        Some(default) => format!("[:{}={default}]", parameter.name),
        None => format!("[:{}]", parameter.name),
    });
    definition.name.to_owned() + &parameters.collect::<String>().replace("base][:", "base|:")
}

fn describe(definition: &Definition) -> String {
    let mut text = format!("{} -- {}\n", synopsis(definition), definition.title);
    if !definition.parameters.is_empty() {
        let rows: Vec<_> = definition
            .parameters
            .iter()
            .map(|one| vec![one.name.into(), one.help.into()])
            .collect();
        text += &format!(" Arguments:\n{}", words::table(&rows));
    }
    text += &format!(" Columns:\n{}", words::wrapped(definition.columns()));
    let needs = definition
        .data
        .iter()
        .map(|data| format!("{} data (nsys profile {})", data.what, data.option));
    text += &format!(" Needs:\n{}", words::wrapped(needs));
    text.extend(definition.advice.map(|advice| format!(" Advice:\n  {advice}\n")));
    text.extend(definition.old_name.map(|name| format!(" Older name: {name}\n")));
    text
}

pub fn formats(topic: &str) -> Result<String> {
    let describe = |format: &FormatHelp| {
        let rows: Vec<_> =
            format.arguments.iter().map(|&(name, help)| vec![name.into(), help.into()]).collect();
        format!("{} -- {}\n{}", format.name, format.about, words::table(&rows))
    };
    let is_all = matches!(topic, "" | "ALL" | "all");
    if !is_all {
        Format::parse(topic)?;
    }
    Ok(FORMATS
        .iter()
        .filter(|format| is_all || topic.split(':').next() == Some(format.name))
        .map(describe)
        .collect())
}
