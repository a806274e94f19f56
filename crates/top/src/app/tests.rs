//! The screen at every size, and under any input.

use std::cell::RefCell;
use std::rc::Rc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ratatui::crossterm::event::KeyCode::{self, *};
use ratatui::crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;
use wakeline_gpu::{Demo, Instance, Process, Sample, Status, Xid};
use wakeline_model::text::is_unsafe;

use super::*;
use crate::settings::{Layout, View};
use crate::source::Feed;

const S: i64 = 1_000_000_000;

struct Silent;

impl Source for Silent {
    fn start(&mut self, _: Feed) {}
}

/// Keeps the second of each sample, and fails when it has 100.
#[derive(Clone, Default)]
struct Seconds(Rc<RefCell<Vec<i64>>>);

impl Recorder for Seconds {
    fn start(&mut self) -> wakeline_model::Result<PathBuf> {
        Ok("x.wakeline".into())
    }

    fn append(&mut self, reports: &[&Report]) -> wakeline_model::Result<()> {
        if self.0.borrow().len() >= 100 {
            return Err(Error::request("the disk is full", "free some space"));
        }
        self.0.borrow_mut().extend(reports.iter().map(|report| report.sample.time_unix_ns / S));
        Ok(())
    }
}

fn demo(devices: u32, second: i64) -> Report {
    let sample = Demo::new(devices).sample_at(Duration::from_secs(second as u64));
    Report { sample: Sample { time_unix_ns: second * S, ..sample }, reachable: true }
}

fn app_of(reports: impl IntoIterator<Item = Report>) -> (App, Seconds) {
    let (seconds, settings) = (Seconds::default(), Settings::default());
    let recorder = Box::new(seconds.clone());
    let screen =
        Screen { settings, settings_path: None, no_color: false, only_ascii: false, recorder };
    let mut app = App::new(screen, Box::new(Silent));
    reports.into_iter().for_each(|report| app.take(report));
    (app, seconds)
}

fn lines(app: &mut App, width: u16, height: u16) -> Vec<String> {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    app.draw(&mut buffer);
    let line = |y| {
        let mut text = String::new();
        let mut x = 0;
        while x < width {
            text += buffer[(x, y)].symbol();
            x += buffer[(x, y)].symbol().width().max(1) as u16;
        }
        text
    };
    (0..height).map(line).collect()
}

fn press(app: &mut App, keys: &[KeyCode]) {
    keys.iter().for_each(|&key| assert_eq!(app.handle(&Event::Key(key.into())), None));
}

/// Huge numbers, wide and harmful text, faults, and a host that is down.
fn awkward() -> Vec<Report> {
    let text = || Some("漢字\x1b[2J\u{9b}\n\u{202e}e\u{301}👩‍💻".repeat(9));
    let reports = [1, 2, i64::MAX / S].map(|second| {
        let mut report = demo(4, 1);
        (report.sample.time_unix_ns, report.sample.job) = (second * S, text());
        report.sample.notes.extend(text());
        let [huge, unknown, lost, divided] = &mut report.sample.devices[..] else { unreachable!() };
        (huge.name, huge.uuid, huge.index) = (text(), text(), u32::MAX);
        (huge.utilization_percent, huge.memory_used_bytes) = (Some(u32::MAX), Some(u64::MAX));
        (huge.power_watts, huge.temperature_celsius) = (Some(1e300), Some(-1e300));
        (huge.memory_total_bytes, huge.throttle_reasons) = (Some(0), text().map(|t| vec![t]));
        huge.xid_errors =
            Some(vec![Xid { meaning: text(), last_time_unix_ns: i64::MIN, ..Xid::default() }]);
        huge.processes[0] = Process {
            pid: u32::MAX,
            user: text(),
            command: text(),
            job: text(),
            ..Process::default()
        };
        *unknown = Device { index: 1, ..Device::default() };
        (lost.status, lost.problem) = (Status::Failed, text());
        divided.instances =
            (0..7).map(|index| Instance { index, name: text(), ..Instance::default() }).collect();
        report
    });
    let down = Sample { host: text().unwrap(), notes: vec![text().unwrap()], ..Sample::default() };
    reports.into_iter().chain([Report { sample: down, reachable: false }]).collect()
}

#[test]
fn from_80x24_up_every_device_has_its_gauges_and_nothing_is_cut_from_them() {
    for devices in [1, 2, 3, 4, 8, 16] {
        let (mut app, _) = app_of([demo(devices, 1)]);
        let sizes = (80..260).step_by(11).flat_map(|w| (24..75).step_by(7).map(move |h| (w, h)));
        for (index, (width, height)) in sizes.enumerate() {
            app.settings.view = [View::Compute, View::Graphics][index % 3 % 2];
            let screen = lines(&mut app, width, height).join("\n");
            // Power and temperature are among the last gauges of both views.
            let count = |text| screen.matches(text).count();
            assert_eq!(count("°C"), devices as usize, "{screen}");
            let is_watts =
                |word: &&str| word.strip_suffix('W').is_some_and(|n| n.parse::<u32>().is_ok());
            let in_rows = screen.split_whitespace().filter(is_watts).count();
            assert_eq!(count("/700 W") + in_rows, devices as usize, "{screen}");
            for word in ["SIMULATED", "COMMAND", "python", "Help", "Quit"] {
                assert!(screen.contains(word), "{word} is not in:\n{screen}");
            }
            assert!(devices > 8 || screen.contains("100%│"), "no plot in:\n{screen}");
            assert_eq!(count("╭"), count("╯"), "{screen}");
        }
    }
}

#[test]
fn any_size_and_any_text_give_lines_of_harmless_text_that_fit() {
    let (mut app, _) = app_of(awkward());
    let sizes = (0..130).step_by(3).flat_map(|w| (0..40).step_by(3).map(move |h| (w, h)));
    for (index, (width, height)) in sizes.chain([(1600, 30), (300, 200)]).enumerate() {
        app.settings.layout = [Layout::Auto, Layout::Cards, Layout::Rows][index % 3];
        (app.settings.ascii, app.dialog) = (index % 5 == 0, None);
        press(&mut app, &[Tab, [Null, Enter, F(2), F(1), Down, Null, Null][index % 7]]);
        for line in lines(&mut app, width, height) {
            assert!(!line.contains(is_unsafe) && line.width() == usize::from(width), "{line:?}");
            assert!(line.is_ascii() || !app.settings.ascii, "{line:?}");
        }
    }
}

#[test]
fn f5_records_the_minute_before_it_and_all_until_f6() {
    let (mut app, seconds) = app_of((1..=90).map(|second| demo(1, second)));
    press(&mut app, &[F(5), F(5)]);
    (91..=95).for_each(|second| app.take(demo(1, second)));
    press(&mut app, &[F(6)]);
    app.take(demo(1, 96));
    assert_eq!(*seconds.0.borrow(), (30..=95).collect::<Vec<_>>());
    assert!(lines(&mut app, 80, 24)[23].contains("recorded 66 samples in x.wakeline"));
}

#[test]
fn f5_on_a_paused_screen_records_the_minute_before_the_pause() {
    let (mut app, seconds) = app_of((1..=90).map(|second| demo(1, second)));
    press(&mut app, &[Char(' ')]);
    (91..=200).for_each(|second| app.take(demo(1, second)));
    press(&mut app, &[F(5)]);
    assert_eq!(*seconds.0.borrow(), (30..=200).collect::<Vec<i64>>());
}

#[test]
fn a_recording_that_fails_stops_and_says_so() {
    let (mut app, _) = app_of([]);
    press(&mut app, &[F(5)]);
    (1..=110).for_each(|second| app.take(demo(1, second)));
    let screen = lines(&mut app, 80, 24).join("\n");
    assert!(screen.contains("the disk is full") && !screen.contains("REC"), "{screen}");
    assert_eq!(app.recordings[0].samples, 100);
}

#[test]
fn a_paused_screen_steps_through_the_last_minute_while_samples_arrive() {
    let (mut app, _) = app_of((1..=10).map(|second| demo(1, second)));
    let mut after = |keys: &[KeyCode], second| {
        press(&mut app, keys);
        app.take(demo(1, second));
        lines(&mut app, 80, 24)[0].split_whitespace().nth_back(1).unwrap().to_owned()
    };
    assert_eq!(after(&[Char(' ')], 11), "00:00:10");
    assert_eq!(after(&[Char(','); 3], 12), "00:00:07");
    assert_eq!(after(&[Char('.')], 13), "00:00:08");
    assert_eq!(after(&[Char(','); 20], 14), "00:00:01");
    assert_eq!(after(&[Char(' ')], 15), "00:00:15");
}

#[test]
fn the_selection_follows_its_process_and_never_passes_to_another() {
    let (mut app, _) = app_of([demo(3, 1)]);
    let selected =
        |app: &App| app.selection(&app.rows()).map(|at| (at, app.rows()[at].process.pid));
    press(&mut app, &[Down]);
    assert_eq!(selected(&app), Some((0, 41_002)));
    press(&mut app, &[Char('+')]);
    assert_eq!(selected(&app), Some((2, 41_002)));
    app.take(demo(2, 2));
    assert_eq!(selected(&app), None);
}

#[test]
fn the_compute_view_names_a_decoder_only_for_a_while_after_its_work() {
    let report = |second| {
        let mut report = demo(1, second);
        report.sample.devices[0].decoder_percent = Some(if second == 1 { 9 } else { 0 });
        report
    };
    for (last, codec_seconds, is_named) in [(31, 30, true), (32, 30, false), (32, -1, true)] {
        let (mut app, _) = app_of((1..=last).map(report));
        app.settings.codec_seconds = codec_seconds;
        assert_eq!(lines(&mut app, 100, 24)[..7].concat().contains("DE  0%"), is_named);
    }
}

fn input() -> impl Strategy<Value = Event> {
    let named =
        [Up, Down, Left, Right, Home, End, PageUp, PageDown, Tab, BackTab, Enter, Esc, Backspace];
    let keys =
        named.into_iter().chain((1..=9).map(F)).chain("cgvipPzZ+-ns ,.<>漢y".chars().map(Char));
    let kinds = [
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollDown,
        MouseEventKind::ScrollUp,
    ];
    let modifiers = KeyModifiers::NONE;
    prop_oneof![
        prop::sample::select(keys.collect::<Vec<_>>()).prop_map(|key| Event::Key(key.into())),
        (0..3usize, 0..90u16, 0..26u16).prop_map(move |(kind, column, row)| {
            Event::Mouse(MouseEvent { kind: kinds[kind], column, row, modifiers })
        }),
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 40, ..Config::default() })]

    #[test]
    fn after_any_input_the_screen_is_whole_and_f10_quits(events in vec(input(), 1..60)) {
        let (mut app, _) = app_of(awkward());
        for event in &events {
            app.handle(event);
            prop_assert!(lines(&mut app, 80, 24).iter().all(|line| line.width() == 80));
        }
        prop_assert_eq!(app.handle(&Event::Key(F(10).into())), Some(Request::Quit));
    }
}
