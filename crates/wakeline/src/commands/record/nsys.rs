//! The flags of `nsys profile` that change nothing here. Scripts may keep them, and are told.

use clap::{Arg, ArgAction, ArgMatches, Command};

/// Values of `--trace` that nsys knows and we do not trace.
pub const OTHER_TRACES: &[&str] = &[
    "cublas-verbose",
    "cuda-hw",
    "cuda-sw",
    "cudla",
    "cudla-verbose",
    "cusolver",
    "cusolver-verbose",
    "cusparse",
    "cusparse-verbose",
    "gds",
    "nvmedia",
    "nvvideo",
    "opengl",
    "opengl-annotations",
    "python-gil",
    "syscall",
    "tegra-accelerators",
    "ucx",
    "vulkan",
    "vulkan-annotations",
];

/// Each with its short form, and the values that ask for what we do anyway.
const FLAGS: &[(&str, Option<char>, &[&str])] = &[
    ("auto-report-name", None, &["false"]),
    ("command-file", None, &[]),
    ("cpu-core-events", None, &["none"]),
    ("cpu-core-metrics", None, &["none"]),
    ("cuda-event-trace", None, &["false"]),
    ("cudabacktrace", None, &["none", "false"]),
    ("discard-environment", None, &["true"]),
    ("enable", None, &[]),
    ("event-sample", None, &["none"]),
    ("export", None, &["none"]),
    ("flush-on-cudaprofilerstop", None, &["true"]),
    ("ftrace", None, &[]),
    ("gpu-metrics-set", None, &[]),
    ("gpu-video-devices", None, &["none"]),
    ("gpuctxsw", None, &["false"]),
    ("ib-switch-metrics-devices", None, &["none"]),
    ("inherit-environment", Some('n'), &["true"]),
    ("mpi-impl", None, &["openmpi", "mpich"]),
    ("nic-metrics", None, &["false"]),
    ("nvtx-domain-exclude", None, &[]),
    ("nvtx-domain-include", None, &[]),
    ("osrt-backtrace-threshold", None, &[]),
    ("python-backtrace", None, &["none"]),
    ("python-functions-trace", None, &[]),
    ("python-sampling", None, &["false"]),
    ("python-sampling-frequency", None, &[]),
    ("pytorch", None, &["none"]),
    ("resolve-symbols", None, &["true"]),
    ("run-as", None, &[]),
    ("samples-per-backtrace", None, &["1"]),
    ("sampling-period", None, &[]),
    ("session-new", None, &[]),
    ("show-output", Some('w'), &["true"]),
    ("start-later", Some('Y'), &["false"]),
    ("stop-on-exit", Some('x'), &["true"]),
    ("trace-fork-before-exec", None, &["true"]),
    ("wait", None, &["primary"]),
];

/// A sentence for each that was given and is not honoured.
pub struct Unhonoured(pub Vec<String>);

impl clap::Args for Unhonoured {
    fn augment_args(command: Command) -> Command {
        let flag = |&(name, short, _): &(&'static str, _, _)| {
            Arg::new(name).long(name).short(short).action(ArgAction::Append).hide(true)
        };
        command.args(FLAGS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Unhonoured {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = FLAGS.iter().flat_map(|&(name, _, usual)| {
            let values = matches.get_many::<String>(name).into_iter().flatten();
            let unusual =
                values.filter(|value| !usual.iter().any(|usual| usual.eq_ignore_ascii_case(value)));
            unusual.map(move |value| {
                format!("--{name}={value} is not honoured: wakeline has no such option")
            })
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|found| *self = found)
    }
}
