//! `wakeline doctor`.

use serde_json::json;
use wakeline_model::{Error, Result};
use wakeline_record::doctor::{self, Finding, State};

use crate::console;
use crate::options::Format;

/// Say what can be traced on this machine, and how to get the rest
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  srun --gpus=1 wakeline doctor\n\nThe exit status is 1 if nothing can be recorded."
)]
pub struct Args {
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
}

fn word(state: State) -> &'static str {
    match state {
        State::Works => "works",
        State::Limited => "limited",
        State::Unavailable => "unavailable",
    }
}

fn text(Finding { topic, state, detail, remedy }: &Finding) -> String {
    let indent = " ".repeat(26);
    let detail = console::paragraph(&detail.replace('\n', " "), &indent);
    let remedy =
        remedy.as_ref().map(|remedy| console::paragraph(&format!("help: {remedy}"), &indent));
    format!("{topic:13}{:13}{}{}", word(*state), detail.trim_start(), remedy.unwrap_or_default())
}

pub fn run(args: &Args) -> Result<()> {
    let findings = doctor::examine();
    match args.format {
        Format::Text => console::print(&findings.iter().map(text).collect::<String>())?,
        Format::Json => {
            let object = |Finding { topic, state, detail, remedy }: &Finding| json!({ "topic": topic, "state": word(*state), "detail": detail, "remedy": remedy });
            console::print_json(
                &json!({ "findings": findings.iter().map(object).collect::<Vec<_>>() }),
            )?;
        }
    }
    match findings[0].state {
        State::Unavailable => {
            Err(Error::request("nothing can be recorded here", "mend what is said of the probe"))
        }
        _ => Ok(()),
    }
}
