//! `wakeline record --ssh`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use clap::ValueHint;
use wakeline_model::text::one_line;
use wakeline_model::{Result, words};
use wakeline_record::Options;
use wakeline_record::remote::{OUTPUT_VARIABLE, Remote};

use crate::commands::view;
use crate::console;

#[derive(clap::Args)]
#[group(id = "remote")]
#[command(next_help_heading = "Another host")]
pub struct Args {
    /// Record there, bring the recording here and, on a terminal, open it in the browser
    #[arg(long, value_name = "HOST", value_hint = ValueHint::Hostname)]
    pub ssh: Option<String>,
    /// Where wakeline is there [default: where it is here, else on its PATH]
    #[arg(long, value_name = "PATH", requires = "ssh")]
    remote_program: Option<PathBuf>,
    /// Do not open the recording
    #[arg(long, requires = "ssh")]
    no_open: bool,
}

/// On the other host, where the same command line is run: the recording to write.
pub fn output() -> Option<PathBuf> {
    std::env::var_os(OUTPUT_VARIABLE).map(PathBuf::from)
}

impl Args {
    pub fn record(&self, host: &str, options: &Options, is_quiet: bool) -> Result<ExitStatus> {
        let program = self.remote_program.clone().or_else(|| std::env::current_exe().ok());
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        let status = Remote::new(host).record(
            &program.unwrap_or_default(),
            &arguments,
            &options.output,
            options.replaces,
        )?;
        if !is_quiet {
            console::say(&format!(
                "wakeline: recorded on {}, in {}\n",
                one_line(host),
                words::path(&options.output)
            ));
        }
        Ok(status)
    }

    pub fn open(&self, recording: &Path) -> Result<()> {
        let is_wanted = !self.no_open && std::io::stdout().is_terminal();
        if is_wanted { view::run(&super::arguments_for(recording)) } else { Ok(()) }
    }
}
