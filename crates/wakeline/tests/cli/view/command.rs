//! Where it listens, what it prints, and how it ends.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};

use serde_json::json;

use super::{Server, exchange, list, serve};
use crate::support::{Sandbox, tagged};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| tagged(export, "k"));
    sandbox
}

fn with(sandbox: &Sandbox, options: &str, variables: &[(&str, &str)]) -> Server {
    Server::spawn(
        sandbox.command(&format!("view a.sqlite {options}")).envs(variables.iter().copied()),
    )
}

#[test]
fn it_listens_on_loopback_with_a_new_token_and_leaves_nothing_behind() {
    let ((first, sandbox), (second, _other)) =
        (serve(|it| tagged(it, "k")), serve(|it| tagged(it, "k")));
    assert!(first.url.starts_with("http://127.0.0.1:") && first.token.len() == 32);
    assert_ne!(first.token, second.token);
    let taken = first.address.rsplit(':').next().unwrap();
    sandbox.run(&format!("view --port {taken} a.sqlite")).exits(1).says(&[taken, "--port"]);
    let outcome = first.stop().exits(0);
    assert!(!outcome.says(&["2 events indexed"]).stderr.contains("ssh"));
    assert_eq!((sandbox.files("."), sandbox.files("../tmp")), (vec!["a.sqlite".into()], vec![]));
}

#[test]
fn over_ssh_it_prints_the_tunnel() {
    let (sandbox, node) =
        (sandbox(), rustix::system::uname().nodename().to_string_lossy().into_owned());
    let cases: [(&[_], _); 3] = [
        (&[("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.7 22")], "ada@192.0.2.7\n".into()),
        (&[("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.7 2200")], "-p 2200 ada@192.0.2.7\n".into()),
        (&[("SLURM_SUBMIT_HOST", "login3.example")], format!("-J ada@login3.example ada@{node}\n")),
    ];
    for (variables, ending) in cases {
        let server = with(&sandbox, "--port 0", &[variables, &[("USER", "ada")]].concat()).loaded();
        let port = server.address.rsplit(':').next().unwrap();
        let line = format!("ssh -N -L {port}:127.0.0.1:{port} {ending}");
        let url = format!("http://localhost:{port}/?token={}", server.token);
        server.stop().says(&[&line, &url]);
    }
}

#[test]
fn on_a_desktop_the_browser_gets_the_url_in_a_private_file() {
    let sandbox = sandbox();
    sandbox.write("../bin/xdg-open", "#!/bin/sh\necho \"$@\" > opened\n");
    std::fs::set_permissions(sandbox.path("../bin/xdg-open"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let desktop = ("DISPLAY", ":9");
    with(&sandbox, "--port 0 --no-open", &[desktop]).loaded().stop();
    with(&sandbox, "--port 0", &[desktop, ("SSH_TTY", "/dev/pts/0")]).loaded().stop();
    assert!(!sandbox.path("opened").exists());

    let server = with(&sandbox, "--port 0", &[desktop]);
    let said = || std::fs::read_to_string(sandbox.path("opened")).unwrap_or_default();
    server.until("status", json!({}), |_| said().ends_with('\n'));
    let file = std::path::PathBuf::from(said().trim_end());
    assert!(
        !said().contains(&server.token)
            && std::fs::read_to_string(&file).unwrap().contains(&server.url)
    );
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    server.stop();
    assert!(!file.exists());
}

#[test]
fn a_socket_is_private_and_replaces_only_a_dead_one() {
    let sandbox = sandbox();
    drop(UnixListener::bind(sandbox.path("s")).unwrap());
    let server = with(&sandbox, "--socket s", &[]);
    let request = format!(
        "GET /?token={} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
        server.token
    );
    assert_eq!(
        exchange(UnixStream::connect(sandbox.path("s")).unwrap(), request.as_bytes()).status,
        200
    );
    assert_eq!(sandbox.path("s").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for taken in ["s", "a.sqlite"] {
        sandbox
            .run(&format!("view a.sqlite --socket {taken}"))
            .exits(1)
            .says(&["cannot listen", taken]);
    }
    server.stop().exits(0).says(&[&format!("ssh -N -L 7470:{}", sandbox.path("s").display())]);
    assert_eq!(sandbox.files("."), ["a.sqlite"]);
}

#[test]
fn a_base_path_may_be_kept_or_stripped() {
    let token = "a-token-of-the-users-own";
    let sandbox = sandbox();
    let server = with(&sandbox, "--port 0 --base-path node/n1/7/", &[("WAKELINE_TOKEN", token)]);
    assert!(server.url.ends_with(&format!("/node/n1/7/?token={token}")));
    let get = |path: &str| server.send(&format!("GET {path}?token={token}"), "", b"");
    let statuses =
        ["/node/n1/7/", "/node/n1/7/api/status", "/", "/node/n1/77/"].map(|path| get(path).status);
    assert_eq!(statuses, [200, 200, 200, 404]);
    assert!(get("/node/n1/7").head.contains(&format!("location: /node/n1/7/?token={token}")));
}

#[test]
fn bad_usage_and_bad_inputs_get_no_url() {
    let sandbox = sandbox();
    sandbox.write("notes.sqlite", "plain text");
    for (line, code, word) in [
        ("missing.sqlite", 1, "missing.sqlite"),
        ("notes.sqlite", 1, "notes.sqlite"),
        ("--diff a.sqlite", 2, "two runs"),
        ("a.sqlite --base-path /a/../b", 2, "--base-path"),
        ("a.sqlite --base-path /a\"b", 2, "--base-path"),
        ("a.sqlite --allow-host https://portal.example/", 2, "host name alone"),
        ("a.sqlite --socket s --port 1", 2, "--socket"),
    ] {
        assert_eq!(sandbox.run(&format!("view {line}")).exits(code).says(&[word]).stdout, "");
    }
    let weak = sandbox.command("view a.sqlite").env("WAKELINE_TOKEN", "short").output().unwrap();
    crate::support::Outcome::new(weak).exits(2).says(&["WAKELINE_TOKEN", "16"]);
}

#[test]
fn a_failure_while_loading_ends_it_once_an_expected_page_has_been_told() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |_| ());
    with(&sandbox, "--port 0", &[]).wait().exits(1).says(&["a.sqlite", "holds no events"]);
    let server = with(&sandbox, "--port 0", &[("DISPLAY", ":9"), ("BROWSER", "/bin/true")]);
    let status = server.until("status", json!({}), |status| status["state"] == "failed");
    assert!(status["error"].as_str().unwrap().contains("holds no events"));
    server.wait().exits(1);
    assert_eq!(sandbox.files("../cache"), [""; 0]);
}

#[test]
fn two_inputs_that_claim_one_rank_are_two_runs() {
    let sandbox = Sandbox::new();
    for (name, rank) in [("a", 0), ("b", 0), ("c", 1)] {
        sandbox.export(&format!("{name}.sqlite"), |export| tagged(export.mpi_rank(rank, 2), "k"));
    }
    let runs =
        |line: &str| list(&Server::start(&sandbox, line).ask("trace", json!({}))["runs"]).len();
    let lines = [
        "a.sqlite b.sqlite",
        "--one-run a.sqlite b.sqlite",
        "a.sqlite c.sqlite",
        "--diff a.sqlite c.sqlite",
    ];
    assert_eq!(lines.map(runs), [2, 1, 1, 2]);
}
