//! `wakeline top`.

mod args;
mod recording;

use std::env;
use std::io::{self, IsTerminal};
use std::net::{SocketAddr, TcpListener};

use signal_hook::consts::{SIGALRM, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU};
use wakeline_gpu::{Demo, Monitor, Options};
use wakeline_model::{Error, Result};
use wakeline_top::export::{Csv, Json, Prometheus, Table};
use wakeline_top::source::{Launcher, Live, Remote, Replay};
use wakeline_top::{Limits, Screen, Settings, Sink, Source};

use crate::console;
use crate::options::ending_signals;
pub use args::Args;
use args::Format;

pub fn run(args: &Args) -> Result<()> {
    let settings_path = args.look.config_file.clone().or_else(Settings::default_path);
    let mut settings = settings_path.as_deref().map_or(Ok(Settings::default()), Settings::load)?;
    args.overrule(&mut settings);
    if args.replay.is_some() && args.once && args.format().is_some() {
        let remedy = "leave out --once, and take the lines that you want with head or tail";
        return Err(Error::usage("--replay with --format gives every sample", remedy));
    }

    let is_stream = args.format().is_some() || args.record.is_some() || args.prometheus.is_some();
    let can_draw = io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|t| t != "dumb");
    let has_table = args.wants_table()
        || if is_stream { args.once && args.format().is_none() } else { args.once || !can_draw };
    let is_once = args.once || args.snapshot || (has_table && args.duration.is_none());
    let mut limits = Limits {
        gpus: args.gpus.clone().unwrap_or_default(),
        count: args.count.or((is_once && args.replay.is_none()).then_some(1)),
        duration: args.duration,
        signals: ending_signals(),
    };
    let has_screen = !is_stream && !has_table;
    let source = source(args, &settings, has_screen)?;

    if has_screen {
        // Each of these would end the program with the terminal still taken.
        limits.signals.extend([SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU]);
        let no_color = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let (only_ascii, recorder) = (only_ascii(), Box::<recording::OnRequest>::default());
        let screen = Screen { settings, settings_path, no_color, only_ascii, recorder };
        let recordings = wakeline_top::show(source, screen, &limits)?;
        recordings
            .iter()
            .filter(|_| !args.quiet)
            .for_each(|recording| console::say(&format!("{recording}\n")));
        return Ok(());
    }
    let mut sinks = Vec::<Box<dyn Sink>>::new();
    if let Some(address) = args.prometheus {
        sinks.push(Box::new(serve(address, args.quiet)?));
    }
    if let Some(path) = &args.record {
        sinks.push(Box::new(recording::Throughout::join(path, args.quiet)?));
    }
    match args.format() {
        Some(Format::Json) => sinks.push(Box::new(Json(console::write))),
        Some(Format::Csv) => sinks.push(Box::new(Csv::new(console::write)?)),
        _ if has_table => {
            settings.ascii |= only_ascii();
            let width = io::stdout().is_terminal().then(console::width);
            sinks.push(Box::new(Table::new(settings, width, console::write)));
        }
        _ => {}
    }
    wakeline_top::stream(source, &mut sinks, &limits, |text| {
        console::say(&format!("warning: {text}\n"))
    })
}

fn source(args: &Args, settings: &Settings, has_screen: bool) -> Result<Box<dyn Source>> {
    let interval = settings.interval();
    if let Some(path) = args.replay.clone() {
        // A bad file is refused before the screen is taken.
        drop(recording::read(&path)?);
        return Ok(Box::new(Replay::new(move || recording::read(&path), has_screen)));
    }
    let (job, hosts) = match (&args.job, &args.hosts, args.demo) {
        (Some(job), ..) => Launcher::find_job(job).map(|(job, hosts)| (Some(job), hosts))?,
        (None, Some(hosts), _) => (None, hosts.clone()),
        (None, None, Some(devices)) => {
            let demo = Demo::new(devices);
            return Ok(Box::new(Live::new(move |_| demo.sample(), interval)));
        }
        (None, None, None) => {
            let mut monitor =
                Monitor::start(Options { all_devices: args.all, ..Options::default() });
            let live = Live::new(move |patience| monitor.sample(patience), interval);
            return Ok(Box::new(live.with_rates(!has_screen)));
        }
    };
    let here = || env::current_exe().ok()?.into_os_string().into_string().ok();
    let program = args.remote_program.clone().or_else(here).unwrap_or_else(|| "wakeline".into());
    let launcher = Launcher { job, program, interval, all_devices: args.all, demo: args.demo };
    Ok(Box::new(Remote::new(hosts, launcher)))
}

fn serve(address: SocketAddr, is_quiet: bool) -> Result<Prometheus> {
    let failed = |error| {
        Error::request(format!("cannot listen on {address}: {error}"), "choose another port")
    };
    let listener = TcpListener::bind(address).map_err(failed)?;
    if !is_quiet {
        console::say(&format!(
            "serving http://{}/metrics\n",
            listener.local_addr().map_err(failed)?
        ));
    }
    Ok(Prometheus::serve(listener))
}

/// Containers often name no locale at all, and their terminals take UTF-8.
fn only_ascii() -> bool {
    let set = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set);
    locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"))
        || set("TERM").is_some_and(|term| term == "linux" || term.starts_with("vt"))
}
