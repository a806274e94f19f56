use super::{PCF, PRV, ROW, trace};

#[test]
fn a_damaged_line_is_named_with_its_cause() {
    for (line, cause) in [
        ("1:1:1:1:1:0:900.5:1", "\"900.5\""),
        ("1:1:1:1:1:0::1", "empty field"),
        ("1:1:1:1:1:0:1", "7 fields"),
        ("2:1:1:1:1:0:50000001", "7 fields"),
        ("2:1:1:3:1:0:50000001:1", "thread 1.3.1"),
        ("2:1:1:1:1:-5:50000001:1", "time -5"),
        ("2:1:1:1:1:5:50000001:18446744073709551616", "64 bits"),
        ("3:1:1:1:1:400:450:2:1:2:2:100:880:4096:7", "thread 1.2.2"),
        ("7:1:1:1:1:0:1:1", "no kind of record"),
    ] {
        trace(&format!("{PRV}{line}\n"), PCF, ROW).refuses(
            "a.prv",
            1,
            &["a.prv", "line 16", cause, "help:"],
        );
    }
}

#[test]
fn a_damaged_header_is_named_with_its_cause() {
    for (old, new, cause) in [
        ("1000_ns", "_ns", "end time"),
        ("1000_ns", "9999999999999999_ms", "52 days"),
        ("1:2),1", "1:3),1", "node 3 of 2"),
        ("2(1:1,1:2)", "3(1:1,1:2)", "tasks"),
        ("1:2),1", "4000000000:2),1", "1,048,576"),
        ("1\nc:", "1\rc:", "CR alone"),
        ("c:1:1:2:2:1", "c:1:1:3:2:1", "line 2"),
    ] {
        trace(&PRV.replace(old, new), PCF, ROW).refuses("a.prv", 1, &["a.prv", "damaged", cause]);
    }
}

#[test]
fn a_trace_that_is_cut_short_is_refused() {
    trace(PRV.trim_end(), PCF, ROW).refuses("a.prv", 1, &["cut short", "line 15"]);
    trace(&PRV[..40], PCF, ROW).refuses("a.prv", 1, &["cut short", "line 1\n"]);
    trace(&PRV[..PRV.find("c:").unwrap()], PCF, ROW).refuses("a.prv", 1, &["no records"]);
}

#[test]
fn of_several_damaged_lines_the_first_is_named_by_any_number_of_threads() {
    let sound = "1:1:1:1:1:0:400:1\n".repeat(40_000);
    let sandbox = trace(&format!("{PRV}{sound}x\n{sound}y\n{sound}z"), PCF, ROW);
    for jobs in [1, 2, 7] {
        sandbox.run(&format!("info a.prv --jobs {jobs}")).exits(1).says(&["line 40016:", "\"x\""]);
    }
}

#[test]
fn an_endless_line_is_refused() {
    let prv = format!("{PRV}2:1:1:1:1:0{}\n", ":5:5".repeat(1_200_000));
    trace(&prv, PCF, ROW).refuses("a.prv", 1, &["line 16", "4 MiB"]);
}

/// Numbers swapped for others leave most lines sound, so they reach the analyses and the writer.
#[test]
fn no_command_panics_on_a_trace_with_other_numbers() {
    const NUMBERS: [&str; 10] = [
        "0",
        "1",
        "2",
        "3",
        "-1",
        "4294967295",
        "9223372036854775808",
        "63000006",
        "9600",
        "50000002",
    ];
    let sandbox = crate::support::Sandbox::new();
    sandbox.job(2, 1).convert("job");
    let files = sandbox.trace_files("out").map(|bytes| String::from_utf8(bytes).unwrap());
    let mut seed = 1u64;
    let mut random = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    let mut accepted = 0;
    for _ in 0..25 {
        for (text, extension) in files.iter().zip(["prv", "pcf", "row"]) {
            let mut changed = String::new();
            for line in text.lines() {
                let is_record = extension == "prv" && line.starts_with('2');
                let pieces =
                    line.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
                for (index, piece) in pieces.enumerate() {
                    let is_free = if is_record {
                        index > 12 && index % 4 == 2
                    } else {
                        line.starts_with("#w") || extension != "prv"
                    };
                    let swaps = piece[0].is_ascii_digit() && is_free && random(12) == 0;
                    changed += if swaps {
                        NUMBERS[random(NUMBERS.len())]
                    } else {
                        str::from_utf8(piece).unwrap()
                    };
                }
                changed.push('\n');
            }
            sandbox.write(&format!("a.{extension}"), changed);
        }
        for command in [
            "info",
            "stats",
            "stats --by device -r mpi_bandwidth_sum,cuda_gpu_trace",
            "analyze",
            "convert --force -o b.prv",
        ] {
            let outcome = sandbox.run(&format!("{command} a.prv"));
            assert!(matches!(outcome.code, Some(0 | 1)), "{outcome:?}");
            accepted += usize::from(outcome.code == Some(0));
        }
    }
    assert!(accepted > 100, "{accepted}");
}
