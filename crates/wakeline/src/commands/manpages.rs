//! `wakeline manpages`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::Resettable;
use clap::{Command, ValueHint};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use wakeline_engine::output::{self, Output};
use wakeline_model::{Error, Result};

use crate::options::stop_on_signals;

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wakeline manpages ~/.local/share/man/man1")]
pub struct Args {
    /// Where to write them. The pages of an earlier version are replaced
    #[arg(value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

pub fn run(args: &Args, program: Command) -> Result<()> {
    std::fs::create_dir_all(&args.folder).map_err(|source| {
        let remedy = "name a folder that you can write to";
        Error::Io { action: "create", path: args.folder.clone(), source, remedy }
    })?;
    // Pages are named by this, which `top` sets to the program's name for its `--version`.
    let program = program.mut_subcommands(|command| command.display_name(Resettable::Reset));
    let (stop, mut program) = (stop_on_signals(), program.disable_help_subcommand(true));
    program.build();
    let (mut outputs, mut over_mpi) = (Vec::new(), crate::cluster::for_man_page());
    over_mpi.build();
    let commands = program.get_subcommands().filter(|it| !it.is_hide_set());
    for command in commands.chain([&program, &over_mpi]) {
        let source = concat!("wakeline ", env!("CARGO_PKG_VERSION"));
        let (page, mut text) = (Man::new(command.clone()).source(source), Vec::new());
        render(&page, command, &mut text).expect("memory takes any text");
        let mut output = Output::create(&args.folder.join(page.get_filename()), true)?;
        output.write(&text)?;
        outputs.push(output);
    }
    output::commit(outputs, &stop)
}

/// As [`Man::render`], which would fill the examples and their columns into a paragraph.
fn render(page: &Man, command: &Command, out: &mut dyn Write) -> io::Result<()> {
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    let mut rest = Roff::new();
    if let Some(notes) = command.get_after_long_help().or(command.get_after_help()) {
        rest.control("SH", ["NOTES"]).control("nf", []);
        notes.to_string().lines().for_each(|line| _ = rest.text([roman(line)]));
        rest.control("fi", []);
    }
    match command.has_subcommands() {
        true => page.render_subcommands_section(out)?,
        false => _ = rest.control("SH", ["SEE ALSO"]).text([roman("wakeline(1)")]),
    }
    rest.to_writer(out)
}
