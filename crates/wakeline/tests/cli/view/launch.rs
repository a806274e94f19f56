//! Programs are started only under `--allow-launch`, and only with the token.

use super::*;

fn order(command: &str) -> Value {
    json!({ "command": command, "folder": ".", "environment": "", "traces": ["nvtx"] })
}

#[test]
fn without_the_flag_no_route_starts_a_program() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| _ = export.range(0..10, "all"));
    let server = Server::start(&sandbox, "a.sqlite");
    for route in ["launch", "launch-status", "launch-stop", "launch-open"] {
        let answer = server.post(route, &order(": >ran"));
        assert!(answer.status == 403 && answer.text().contains("--allow-launch"), "{route}");
    }
    assert_eq!(server.ask("status", json!({}))["launch"], Value::Null);
    assert_eq!(sandbox.files("."), ["a.sqlite"]);
    sandbox.run("view").exits(2);
}

#[test]
fn with_the_flag_a_request_still_needs_the_token_its_own_origin_and_post() {
    let sandbox = Sandbox::new();
    let (server, body) = (Server::start(&sandbox, "--allow-launch"), order(": >ran").to_string());
    let token = format!("X-Wakeline-Token: {}\r\n", server.token);
    let foreign = format!("{token}Origin: http://other.test\r\n");
    for (start, headers, status) in
        [("POST", "", 403), ("POST", &foreign, 403), ("GET", &token, 405)]
    {
        assert_eq!(
            server.send(&format!("{start} /api/launch"), headers, body.as_bytes()).status,
            status
        );
    }
    for (key, value) in [
        ("command", json!(" ")),
        ("folder", json!("none")),
        ("environment", json!("A")),
        ("traces", json!(["-f"])),
    ] {
        assert_eq!(
            server.post("launch", &merged(order(": >ran"), json!({ key: value }))).status,
            400,
            "{key}"
        );
    }
    assert!(sandbox.files(".").is_empty());

    assert_eq!(server.post("launch", &order("echo hello; exit 3")).status, 200);
    let ended =
        server.until("launch-status", json!({}), |launched| launched["is_running"] == false);
    assert_eq!(ended["failure"], "exit status: 3");
    assert!(ended["output"].as_str().unwrap().starts_with("hello\n"));
    sandbox.run("info run1.wakeline").exits(0);
}
