//! The options for samples, scheduling and calls to the operating system.

use clap::ValueEnum;
use wakeline_record::{Backtrace, Options, Sampling};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Scope {
    #[value(alias = "cpu")]
    ProcessTree,
    #[value(hide = true)]
    SystemWide,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Method {
    #[value(alias = "auto")]
    Dwarf,
    Fp,
    #[value(hide = true)]
    Lbr,
    None,
}

#[derive(clap::Args)]
#[group(id = "cpu")]
#[command(next_help_heading = "CPU and operating system")]
pub struct Args {
    /// Whose stacks are sampled
    #[arg(short, long, value_name = "SCOPE", default_value = "process-tree", ignore_case = true)]
    sample: Scope,
    /// Samples in a second of a thread's CPU time
    #[arg(long, value_name = "HZ", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    sampling_frequency: u32,
    /// How callers are found: by unwind tables, by frame pointers, or not at all
    #[arg(short, long, value_name = "METHOD", default_value = "dwarf", ignore_case = true)]
    backtrace: Method,
    /// Whose scheduling is recorded [default: as --sample]
    #[arg(long, value_name = "SCOPE", ignore_case = true)]
    cpuctxsw: Option<Scope>,
    /// Leave out calls to the operating system that take fewer nanoseconds
    #[arg(long, value_name = "NS", default_value_t = 1000, value_parser = |text: &str| crate::options::values::time_in::<u64>(text, 1))]
    osrt_threshold: u64,
    /// Keep the file and the bytes of each such call [default: true]
    #[arg(long)]
    osrt_file_access: Option<bool>,
}

impl Args {
    pub fn apply(&self, options: &mut Options) {
        let unhonoured = [
            (self.sample == Scope::SystemWide, "--sample=system-wide", "process-tree"),
            (self.cpuctxsw == Some(Scope::SystemWide), "--cpuctxsw=system-wide", "process-tree"),
            (self.backtrace == Method::Lbr, "--backtrace=lbr", "dwarf"),
        ];
        for (_, flag, instead) in unhonoured.into_iter().filter(|&(is_given, ..)| is_given) {
            options.warnings.push(format!("{flag} is not honoured, and is taken as {instead}"));
        }
        options.sampling = Sampling {
            hz: (self.sample != Scope::None).then_some(self.sampling_frequency),
            backtrace: match self.backtrace {
                Method::Dwarf | Method::Lbr => Backtrace::Dwarf,
                Method::Fp => Backtrace::FramePointers,
                Method::None => Backtrace::None,
            },
            has_switches: self.cpuctxsw.unwrap_or(self.sample) != Scope::None,
        };
        options.settings.push(("osrt-threshold", self.osrt_threshold.to_string()));
        if self.osrt_file_access != Some(false) {
            options.settings.push(("osrt-file-access", "1".into()));
        }
    }
}
