//! What the program and its probes are told, and what the recording keeps of the machine.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use wakeline_model::{JOB_VARIABLES, RANK_VARIABLES};
use wakeline_pool::POOL_VARIABLE;

use crate::journal::Journal;
use crate::libraries::Libraries;
use crate::runtimes::Attach;
use crate::{Job, Options, Trigger, TriggerSource};

/// A variable that attaches a probe.
pub struct Variable {
    name: &'static str,
    value: OsString,
    /// Ours goes before what it holds already.
    is_list: bool,
}

pub fn variables(options: &Options, libraries: &Libraries, has_timers: bool) -> Vec<Variable> {
    let list = |name, value: OsString| Variable { name, value, is_list: true };
    let mut all = vec![
        list("LD_PRELOAD", libraries.path("core").into()),
        // Else a program built with AddressSanitizer refuses to run after a preloaded library.
        list("ASAN_OPTIONS", "verify_asan_link_order=0".into()),
    ];
    let mut done = Vec::new();
    let timers = has_timers.then_some(&(Attach::Preload, "host"));
    for &(attach, part) in options.runtimes.iter().flat_map(|runtime| runtime.attach).chain(timers)
    {
        let (name, is_list) = match attach {
            Attach::Preload => ("LD_PRELOAD", true),
            Attach::List(name) => (name, true),
            Attach::Variable(name) => (name, false),
            Attach::Symbol(_) => continue,
        };
        if done.contains(&(name, part)) {
            continue;
        }
        done.push((name, part));
        let value = libraries.path(part).into_os_string();
        match all.iter_mut().find(|known| known.name == name) {
            Some(known) => known.value.extend([":".into(), value]),
            None => all.push(Variable { name, value, is_list }),
        }
    }
    all
}

pub fn address(value: String) -> Variable {
    Variable {
        name: POOL_VARIABLE.to_str().expect("it is ASCII"),
        value: value.into(),
        is_list: false,
    }
}

/// As the program would have it without us.
pub fn given(options: &Options, name: &str) -> Option<OsString> {
    let asked = options.variables.iter().rev().find(|(other, _)| other == name);
    asked.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
}

impl Variable {
    pub fn joined(&self, options: &Options, journal: &mut Journal) -> (&'static str, OsString) {
        let value = match given(options, self.name)
            .filter(|theirs| !theirs.is_empty() && *theirs != self.value)
        {
            Some(theirs) if self.is_list => [&*self.value, &theirs].join(OsStr::new(":")),
            Some(_) if self.name.as_bytes() != POOL_VARIABLE.to_bytes() => {
                journal.warn(format!(
                    "{} named another tool, which the program does not load now",
                    self.name
                ));
                self.value.clone()
            }
            _ => self.value.clone(),
        };
        (self.name, value)
    }
}

/// In the form that the pool takes.
pub fn settings(
    options: &Options,
    job: Option<Job>,
    libraries: &Libraries,
    variables: &[Variable],
    timer_ns: Option<u64>,
) -> Vec<u8> {
    let mut all = Vec::new();
    let mut set =
        |key: &str, value: &[u8]| all.extend([key.as_bytes(), b"=", value, b"\0"].concat());
    if let Some(Trigger { source, instances, spans_gaps }) = &options.trigger {
        set("trigger-count", format!("{}-{}", instances.start(), instances.end()).as_bytes());
        spans_gaps.then(|| set("trigger-between", b"1"));
        match source {
            TriggerSource::CudaProfiler => set("trigger", b"cudaProfilerApi"),
            TriggerSource::Range { name, domain } => {
                set("trigger", b"nvtx");
                set("trigger-name", name.as_bytes());
                domain.iter().for_each(|domain| set("trigger-domain", domain.as_bytes()));
            }
        }
    }
    let names: Vec<_> = options.runtimes.iter().map(|runtime| runtime.name).collect();
    set("trace", names.join(",").as_bytes());
    for &(attach, part) in options.runtimes.iter().flat_map(|runtime| runtime.attach) {
        if let Attach::Symbol(symbol) = attach {
            set(
                "detect",
                &[symbol.as_bytes(), b"=", libraries.path(part).as_os_str().as_bytes()].concat(),
            );
        }
    }
    options.settings.iter().for_each(|(key, value)| set(key, value.as_bytes()));
    timer_ns.iter().for_each(|ns| set("timer-period", ns.to_string().as_bytes()));
    job.iter().for_each(|job| set("rank", job.rank.to_string().as_bytes()));
    let ranks: Vec<_> =
        options.ranks.iter().map(|ranks| format!("{}-{}", ranks.start(), ranks.end())).collect();
    (!ranks.is_empty()).then(|| set("ranks", ranks.join(",").as_bytes()));
    for name in RANK_VARIABLES {
        let own = std::env::var_os(name).unwrap_or_default().into_vec();
        set("rank-variable", &[name.as_bytes(), b"=", &own].concat());
    }
    let namespace = std::fs::read_link("/proc/self/ns/pid");
    namespace.into_iter().for_each(|name| set("pid-namespace", name.as_os_str().as_bytes()));
    set("core", libraries.path("core").as_os_str().as_bytes());
    set("output", std::path::absolute(&options.output).unwrap_or_default().as_os_str().as_bytes());
    for Variable { name, value, is_list } in variables {
        set(
            if *is_list { "list" } else { "variable" },
            &[name.as_bytes(), b"=", value.as_bytes()].concat(),
        );
        (name.as_bytes() == POOL_VARIABLE.to_bytes()).then(|| set("address", value.as_bytes()));
    }
    all
}

/// The program's arguments and all other variables may hold secrets, and are not kept.
pub fn describe(job: Option<Job>, journal: &mut Journal) {
    journal.property("host", wakeline_gpu::host_name().as_bytes());
    journal.property("version", env!("CARGO_PKG_VERSION").as_bytes());
    let system = rustix::system::uname();
    journal.property("OS kernel", system.release().to_bytes());
    journal.property("CPU architecture", system.machine().to_bytes());
    // The whole file takes milliseconds on a large node.
    let mut first = [0; 512];
    _ = std::fs::File::open("/proc/cpuinfo").and_then(|mut file| file.read(&mut first));
    let model =
        first.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"model name\t: "));
    model.into_iter().for_each(|model| journal.property("CPU model", model));
    job.and_then(|job| job.size)
        .into_iter()
        .for_each(|size| journal.property("ranks", size.to_string().as_bytes()));
    for name in JOB_VARIABLES.iter().chain(job.iter().flat_map(|_| &RANK_VARIABLES)) {
        std::env::var_os(name)
            .into_iter()
            .for_each(|value| journal.property(name, value.as_bytes()));
    }
}
