//! The table, the streams and the metrics.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::json;
use wakeline_nvml_stand_in::code;

use super::*;

const ODD_NAME: &[u8] = b"=\xf8\"a\\,\x1b[2J\xc2\x9b";

/// GPU 0 has an odd name, a process and no fan; GPU 1 is lost.
fn odd() -> (Running, Rig) {
    let process = Running::sleeper("/bin/tr\"a\nin --token=secret");
    let mut rig = Rig::new(2, &[&process]);
    rig.change(|machine| {
        machine.gpus[0].set_bytes("name", ODD_NAME).unset("fan").set("gpu_util", 57);
        machine.gpus[1].fail("all", code::GPU_LOST);
    });
    (process, rig)
}

fn is_harmless(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() && c != '\n')
}

#[test]
fn a_pipe_gets_one_table() {
    let (process, rig) = odd();
    for options in ["", "--once"] {
        let table = rig.run(options).exits(0);
        table.prints(&[
            "57%  19.5/80.0 GiB  1400 MHz  300/700 W  60°C  n/a",
            "failed",
            &process.pid(),
        ]);
        assert!(is_harmless(&table.stdout) && table.stdout.matches("NAME").count() == 1);
    }
    rig.run("--view graphics -f --ascii").exits(0).prints(&["MC", "40%  3%  5%", "140F"]);
    rig.run("--gpus 5").exits(1).says(&["--gpus names none", "0-1"]);
}

#[test]
fn json_has_the_promised_fields_and_null_for_the_unknown() {
    let (process, rig) = odd();
    let samples = rig.samples("-d 1 -n 3");
    assert_eq!(samples.len(), 3);
    let [gpu, lost] = [0, 1].map(|at| &samples[0]["devices"][at]);
    let fields = ["name", "uuid", "memory_used_bytes", "utilization_percent", "fan_percent"];
    let uuid = "GPU-00000000-0000-0000-0000-000000000000";
    let expected = json!([String::from_utf8_lossy(ODD_NAME), uuid, 20_000u64 << 20, 57, null]);
    assert_eq!(json!(fields.map(|field| gpu.get(field).unwrap())), expected);
    // Even the first sample has the rates that need two readings.
    assert_eq!(
        json!(["pid", "cpu_percent"].map(|key| gpu["processes"][0][key].is_u64())),
        json!([true, true])
    );
    assert_eq!(gpu["processes"][0]["pid"], process.0.id());
    assert_eq!(json!([lost["status"], lost["utilization_percent"]]), json!(["failed", null]));

    let snapshot = rig.run("-s").exits(0).stdout;
    assert!(is_harmless(&snapshot) && snapshot.lines().count() == 1, "{snapshot}");
}

#[test]
fn csv_has_a_row_for_each_device() {
    let (process, rig) = odd();
    let text = rig.run("--format csv -d 1 -n 2 --gpus 0").exits(0).stdout;
    let name = "\"'=\u{fffd}\"\"a\\,\\u{1b}[2J\\u{9b}\"";
    assert_eq!(text.matches(name).count(), 2, "{text}");
    let text = text.replace(name, "name");
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
    assert!(rows.len() == 3 && rows.iter().all(|row| row.len() == rows[0].len()));
    let cell = |name| rows[1][rows[0].iter().position(|heading| *heading == name).unwrap()];
    let names = ["status", "utilization_percent", "power_watts", "fan_percent", "pids"];
    assert_eq!(names.map(cell), ["ok", "57", "300.500", "n/a", &process.pid()]);
}

#[test]
fn a_stream_ends_quietly_when_its_reader_leaves() {
    let mut command = Sandbox::new().command("top --demo -l -d 1ms");
    let mut child =
        command.current_dir("/").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.contains(r#""simulated":true"#));
    assert_eq!(Outcome::new(child.wait_with_output().unwrap()).exits(0).stderr, "");
}

#[test]
fn a_stream_that_nobody_reads_still_ends_on_a_signal() {
    // One such sample is more than a pipe holds.
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("top --demo 128 -l");
    let mut stream = Running(command.stdout(Stdio::piped()).spawn().unwrap());
    stream.0.stdout.as_mut().unwrap().read_exact(&mut [0u8; 1]).unwrap();
    send(&stream.pid(), Signal::TERM);
    until_true("the end of the stream", || stream.has_ended());
}

#[test]
fn prometheus_gets_base_units_and_no_line_for_the_unknown() {
    let (_process, rig) = odd();
    let mut server = Running(rig.command("--prometheus 0").stderr(Stdio::piped()).spawn().unwrap());
    let said = BufReader::new(server.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let address = said.strip_prefix("serving http://").unwrap().strip_suffix("/metrics").unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let ask = |request: &str| {
        let (mut client, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        client.write_all(format!("{request} HTTP/1.1\r\nHost: x\r\n\r\n").as_bytes()).unwrap();
        client.read_to_string(&mut reply).unwrap();
        reply
    };
    let _silent_client = TcpStream::connect(address).unwrap();
    let reply = until(|| {
        Some(ask("GET /metrics")).filter(|r| r.contains("gpu_up")).ok_or("no metrics".into())
    });
    let page = reply.split_once("\r\n\r\n").unwrap().1;
    let values = |name: &str| -> Vec<_> {
        let lines = page.lines().filter(|line| line.starts_with(&format!("wakeline_{name}{{")));
        lines.map(|line| line.rsplit(' ').next().unwrap()).collect()
    };
    assert_eq!(values("gpu_up"), ["1", "0"]);
    assert_eq!(values("gpu_utilization_ratio"), ["0.57"]);
    assert_eq!(values("gpu_sm_clock_hertz"), ["1400000000"]);
    assert_eq!(values("process_memory_used_bytes"), ["104857600"]);
    assert_eq!(values("gpu_fan_ratio"), [""; 0]);
    assert!(page.contains("name=\"=\u{fffd}\\\"a\\\\,\\\\u{1b}[2J\\\\u{9b}\""), "{page}");
    assert!(
        page.contains(r#"program="tr\"a\\nin""#) && !page.contains("secret") && is_harmless(page)
    );

    assert!(
        ask("GET /").starts_with("HTTP/1.1 404") && ask("PUT /metrics").starts_with("HTTP/1.1 405")
    );
    rig.run(&format!("--prometheus {address}")).exits(1).says(&["cannot listen", "help:"]);
    send(&server.pid(), Signal::TERM);
    assert!(server.0.wait().unwrap().success());
}

#[test]
fn bad_usage_exits_with_2() {
    for options in [
        "-d 0",
        "-d soon",
        "-d 2h",
        "-n 0",
        "--duration 5",
        "--demo 0",
        "--gpus 3-1",
        "--format xml",
        "--prometheus 99999",
        "--hosts a --job 1",
        "--replay a --demo",
        "--replay a --record b",
        "--replay a --once -l",
        "--once -n 2",
        "--remote-program x",
    ] {
        assert_eq!(Sandbox::new().run(&format!("top {options}")).exits(2).stdout, "", "{options}");
    }
    Sandbox::new().run("top -v").exits(0).prints(&[env!("CARGO_PKG_VERSION")]);
}
