//! Gets the user to the page: by the `ssh` command for a tunnel, or by opening a browser.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::{Command, Stdio};

use tempfile::NamedTempFile;
use wakeline_gpu::host_name;
use wakeline_model::text::{one_line, shell_word};
use wakeline_view::Access;

use super::address::{Place, USUAL_PORT, url};

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The address and the port that the user's `ssh` connected to.
fn login() -> Option<(String, String)> {
    match variable("SSH_CONNECTION")?.split(' ').collect::<Vec<_>>()[..] {
        [_, _, address, port] => Some((address.into(), port.into())),
        _ => None,
    }
}

/// The batch job's login node, if this runs on another.
fn submit_host() -> Option<String> {
    let short = |name: &str| name.split('.').next().map(String::from);
    let host =
        ["SLURM_SUBMIT_HOST", "PBS_O_HOST", "LSB_SUB_HOST"].into_iter().find_map(variable)?;
    (short(&host) != short(&host_name())).then_some(host)
}

fn is_remote() -> bool {
    ["SSH_CONNECTION", "SSH_TTY"].into_iter().any(|name| variable(name).is_some())
        || submit_host().is_some()
}

/// Login nodes often share one name, so the way to this one is by its address.
pub fn tunnel(place: &Place, access: &Access) -> Option<String> {
    let (port, target) = match place {
        Place::Tcp(_) if !is_remote() => return None,
        Place::Tcp(address) => {
            let own = match address.ip() {
                ip if !ip.is_unspecified() => ip,
                ip => {
                    if ip.is_ipv4() {
                        Ipv4Addr::LOCALHOST.into()
                    } else {
                        Ipv6Addr::LOCALHOST.into()
                    }
                }
            };
            (address.port(), SocketAddr::new(own, address.port()).to_string())
        }
        Place::Socket(path) => (USUAL_PORT, path.to_string_lossy().into()),
    };
    let user =
        variable("USER").or_else(|| variable("LOGNAME")).map_or(String::new(), |name| name + "@");
    let mut words = vec!["ssh".into(), "-N".into(), "-L".into(), format!("{port}:{target}")];
    match (submit_host(), login()) {
        (Some(submitter), login) => {
            let (host, port) = login.unwrap_or((submitter, "22".into()));
            let host = if host.contains(':') { format!("[{host}]") } else { host };
            let port = if port == "22" { String::new() } else { format!(":{port}") };
            words.extend([
                "-J".into(),
                format!("{user}{host}{port}"),
                format!("{user}{}", host_name()),
            ]);
        }
        (None, Some((host, port))) => {
            words.extend((port != "22").then(|| ["-p".into(), port]).into_iter().flatten());
            words.push(user + &host);
        }
        (None, None) => words.push(user + &host_name()),
    }
    let command: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
    let url = url(&format!("localhost:{port}"), access);
    Some(format!(
        "On your own machine, run this, or the same with the host name that you log in by:\n  {}\nand open\n  {url}\n",
        one_line(&command.join(" "))
    ))
}

/// Every user can read a process's arguments, so the browser is given a private file that leads to
/// the URL. That file lasts as long as the result.
pub fn open_browser(place: &Place, url: &str) -> Option<NamedTempFile> {
    let has_desktop = variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).is_some();
    if is_remote() || !has_desktop || matches!(place, Place::Socket(_)) {
        return None;
    }
    let mut builder = tempfile::Builder::new();
    let mut file = builder.prefix("wakeline-").suffix(".html").tempfile().ok()?;
    // The URL has only characters that are plain in HTML.
    write!(file, "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url={url}\"><a href=\"{url}\">wakeline</a>").ok()?;
    let chosen = variable("BROWSER").unwrap_or_default();
    let mut programs = chosen.split(':').filter(|name| !name.is_empty()).chain(["xdg-open"]);
    let mut browser = programs.find_map(|program| {
        let mut command = Command::new(program);
        command.arg(file.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // So that Ctrl-C ends the server and not the browser.
        std::os::unix::process::CommandExt::process_group(&mut command, 0)
            .env_remove("WAKELINE_TOKEN")
            .spawn()
            .ok()
    })?;
    std::thread::spawn(move || browser.wait());
    Some(file)
}
