//! What keeps other users of a login node, and other sites' pages, out.

use serde_json::json;

use super::{Server, serve};
use crate::support::{Sandbox, tagged};

const ROUTES: [&str; 17] = [
    "status",
    "trace",
    "tiles",
    "column",
    "nearest",
    "event",
    "arrows",
    "search",
    "events",
    "calls",
    "histograms",
    "table",
    "clocks",
    "efficiency",
    "findings",
    "matrix",
    "diff",
];

#[test]
fn every_path_needs_the_whole_token() {
    let (server, _sandbox) = serve(|export| tagged(export, "secret_kernel"));
    let (token, routes) = (&server.token, ROUTES.map(|route| format!("/api/{route}")));
    for path in routes.iter().map(String::as_str).chain(["/", "/favicon.ico", "/api/none"]) {
        for wrong in ["", &token[1..], &token[..31], &format!("{token}0"), &token.to_uppercase()] {
            for (query, header) in [
                (format!("?token={wrong}"), String::new()),
                (String::new(), format!("X-Wakeline-Token: {wrong}\r\n")),
                (String::new(), format!("Cookie: token={token}\r\n")),
            ] {
                let answer = server.send(&format!("GET {path}{query}"), &header, b"");
                assert_eq!(answer.status, 403, "{path}{query} {header}");
                assert!(!answer.text().contains(token) && answer.text().contains("token"));
            }
        }
        let status = server.send(&format!("POST {path}?wakeline-token={token}"), "", b"{}").status;
        assert_eq!(status == 404, !path.starts_with("/api/") && path != "/" || path == "/api/none");
        assert_ne!(status, 403);
    }
}

#[test]
fn host_and_origin_must_be_ours_even_with_the_token() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| tagged(export, "k"));
    let server = Server::start(&sandbox, "a.sqlite --allow-host portal.example:443");
    let status = |headers: &str| {
        server.send(&format!("GET /api/trace?token={}", server.token), headers, b"").status
    };
    for good in [
        "Host: localhost:9000\r\nOrigin: http://localhost:9000\r\n",
        "Host: [::1]:9000\r\n",
        "Host: Portal.Example\r\nOrigin: https://portal.example\r\n",
        "Origin: https://portal.example:8443\r\n",
    ] {
        assert_eq!(status(good), 200, "{good}");
    }
    for bad in [
        "Host: other.example\r\n",
        "Host: localhost.other.example\r\n",
        "Host: other.example@localhost\r\n",
        "Host: 127.0.0.1.other.example\r\n",
        "Host: \r\n",
        "Host: localhost\r\nHost: other.example\r\n",
        "Host: localhost:9000\r\nOrigin: http://localhost:9001\r\n",
        "Origin: https://portal.example.other.example\r\n",
        "Origin: null\r\n",
    ] {
        assert_eq!(status(bad), 403, "{bad}");
    }
}

#[test]
fn the_page_has_a_strict_policy_and_nothing_of_the_trace() {
    let (server, _sandbox) = serve(|export| tagged(export, "secret_kernel"));
    let page = server.send(&format!("GET /?token={}", server.token), "", b"");
    for wanted in [
        "default-src 'none'",
        "script-src 'sha256-",
        "referrer-policy: no-referrer",
        "nosniff",
        "no-store",
    ] {
        assert!(page.head.contains(wanted), "{wanted}");
    }
    for unwanted in ["unsafe-", "set-cookie", "access-control-allow"] {
        assert!(!page.head.contains(unwanted), "{unwanted}");
    }
    assert_eq!(page.text().to_lowercase().matches("</script").count(), 1);
    assert!(!page.text().contains("secret_kernel") && !page.text().contains(&server.token));
}

#[test]
fn idle_connections_of_others_do_not_lock_the_user_out() {
    let (server, _sandbox) = serve(|export| tagged(export, "k"));
    let mut idle: Vec<_> =
        (0..300).map(|_| std::net::TcpStream::connect(&server.address).unwrap()).collect();
    assert_eq!(server.event("k")["start"], 120);
    let mut is_open = |at: usize| {
        idle[at].set_nonblocking(true).unwrap();
        std::io::Read::read(&mut idle[at], &mut [0]).is_err()
    };
    assert_eq!([is_open(0), is_open(200)], [false, true]);
}

#[test]
fn no_path_leads_to_a_file() {
    let (server, sandbox) = serve(|export| tagged(export, "k"));
    let whole = sandbox.path("a.sqlite");
    for path in [
        "/a.sqlite",
        "/../a.sqlite",
        "/api/../a.sqlite",
        "/%2e%2e/a.sqlite",
        whole.to_str().unwrap(),
    ] {
        assert_eq!(server.send(&format!("GET {path}?token={}", server.token), "", b"").status, 404);
    }
}

#[test]
fn requests_past_the_limits_are_refused_and_the_server_goes_on() {
    let (server, _sandbox) = serve(|export| tagged(export, "k"));
    let start = format!("POST /api/search?token={}", server.token);
    assert_eq!(server.send(&start, "", &vec![b' '; 300_000]).status, 413);
    assert_eq!(
        server.send(&start, &format!("X-Long: {}\r\n", "a".repeat(100_000)), b"").status,
        431
    );
    assert_eq!(server.send(&start, "", "[".repeat(100_000).as_bytes()).status, 400);
    let page = json!({ "run": 0, "sort": "start", "descending": false, "before": 1, "after": 500 });
    for (route, request) in [
        ("tiles", json!({ "run": 0, "level": 0, "tiles": vec![[0, 0]; 4097] })),
        ("tiles", json!({ "run": 0, "level": 53, "tiles": [[0, 0]] })),
        ("tiles", json!({ "run": 0, "level": 52, "tiles": [[0, 3]] })),
        ("tiles", json!({ "run": 0, "level": 0, "tiles": [[0, i64::MIN]] })),
        ("tiles", json!({ "run": 0, "level": 0, "tiles": [[99, 0]] })),
        ("tiles", json!({ "run": 1, "level": 0, "tiles": [] })),
        ("column", json!({ "run": 0, "lane": 0, "level": 9, "column": i64::MAX })),
        ("event", json!({ "run": 0, "lane": 0, "index": u32::MAX })),
        ("arrows", json!({ "run": 0, "from": 0, "to": 9, "lanes": vec![0; 513] })),
        ("events", page),
        ("table", json!({ "run": 0, "report": "../a.sqlite" })),
    ] {
        assert_eq!(server.post(route, &request).status, 400, "{route}");
    }
    for time in [-1e300, 1e300] {
        let found = server.ask("search", json!({ "text": "k", "backwards": time < 0.0, "time": time, "nodes": [0, 4_000_000_000u32] }));
        assert_eq!(found["wrapped"], true);
        assert_eq!(server.ask("nearest", json!({ "lane": 0, "time": time }))["start"], 100);
        server.ask("arrows", json!({ "from": time, "to": -time, "lanes": [0, 1, 2] }));
        server.ask("calls", json!({ "from": time, "to": -time, "source": "spans" }));
    }
    assert!(!server.stop().exits(0).stderr.contains("panicked"));
}
