//! The first and the last line of the screen.

use ratatui::crossterm::event::KeyCode::{self, *};
use ratatui::layout::Rect;
use wakeline_model::words::counted;

use super::canvas::{Canvas, Hit, Pen, fitted};
use super::theme::Tone;
use crate::app::{App, Prompt, Tile};
use crate::nodes::Contact;
use crate::settings::View;
use crate::units;

pub fn header(canvas: &mut Canvas, area: Rect, app: &App, tiles: &[Tile]) {
    let nodes = &app.nodes.all;
    let samples = || nodes.iter().map(|node| node.shown());
    let mut pen = canvas.pen(area, 0);
    pen.text(if area.width >= 100 { " wakeline top  " } else { " " }, Tone::Accent);
    for (tone, text) in badges(app) {
        pen.text(&format!(" {text} "), tone).skip(1);
    }

    let time_ns = samples().map(|sample| sample.time_unix_ns).max().filter(|&time| time != 0);
    let format = if app.playback.is_some() && pen.left() > 70 { " %F %T UTC " } else { " %T UTC " };
    if let Some(time_ns) = time_ns {
        pen.at_end(&units::time(time_ns, format), Tone::Plain, None);
    }
    let room = pen.left();
    for (view, name) in [(View::Graphics, " graphics "), (View::Compute, " compute ")] {
        if room >= 44 || (view == app.settings.view && room >= 26) {
            let tone = if view == app.settings.view { Tone::Selected } else { Tone::Faint };
            pen.at_end(name, tone, Some(Hit::View(view)));
        }
    }

    match &nodes[..] {
        [] => return,
        [node] => pen.text(&node.shown().host, Tone::Strong),
        _ => pen.text(&counted(nodes.len(), "host"), Tone::Strong),
    };
    let mut add = |text: String, tone| {
        if pen.canvas.width(&text) + 3 <= pen.left() {
            pen.skip(2).text(&text, tone);
        }
    };
    let lost = nodes.iter().filter(|node| node.contact() == Contact::Lost).count();
    if lost > 0 {
        add(format!("{lost} down"), Tone::Fault);
    }
    if let Some(job) = samples().find_map(|sample| sample.job.as_ref()) {
        add(format!("job {job}"), Tone::Strong);
    }
    let devices: Vec<_> = tiles.iter().filter_map(|tile| tile.device).collect();
    let hidden = samples().map(|sample| sample.devices.len()).sum::<usize>() - devices.len();
    add(counted(devices.len(), "GPU"), Tone::Plain);
    if hidden > 0 {
        add(format!("{hidden} hidden"), Tone::Warning);
    }
    // A total that leaves out a device would mislead.
    if devices.len() > 1 && lost == 0 {
        if let Some(watts) = devices.iter().map(|device| device.power_watts).sum::<Option<f64>>() {
            add(format!("{watts:.0} W"), Tone::Plain);
        }
        if let Some(joules) = devices.iter().map(|device| device.energy_joules).sum() {
            add(units::energy(joules), Tone::Plain);
        }
    }
}

fn badges(app: &App) -> Vec<(Tone, String)> {
    let is_simulated = app.nodes.all.iter().any(|node| node.shown().simulated);
    let replay = app.playback.map(|playback| match playback {
        _ if playback.is_over => "REPLAY ENDED".into(),
        _ if playback.is_paused => "REPLAY PAUSED".into(),
        _ => format!("REPLAY x{}", playback.speed),
    });
    let all = [
        (Tone::Badge, is_simulated.then(|| "SIMULATED".into())),
        (Tone::Badge, replay),
        (Tone::Badge, app.nodes.is_held.then(|| "PAUSED".into())),
        (Tone::Alarm, app.is_recording.then(|| "REC".into())),
    ];
    all.into_iter().filter_map(|(tone, text)| Some((tone, text?))).collect()
}

pub fn footer(canvas: &mut Canvas, area: Rect, app: &App) {
    let mut pen = canvas.pen(area, 0);
    if let Some(prompt) = app.prompt {
        let is_search = prompt == Prompt::Search;
        let (name, text) =
            if is_search { ("Search", &app.search) } else { ("Filter", &app.filter) };
        let is_missed = is_search && !text.is_empty() && app.selected.is_none();
        pen.text(&format!(" {name} "), Tone::Selected).skip(1).text(text, Tone::Plain);
        pen.repeat(' ', 1, Tone::Heading).skip(1);
        pen.text(if is_missed { "no match  " } else { " " }, Tone::Warning);
        let all = [(F(3), "Next"), (Enter, "Done"), (Esc, "Clear")];
        return keys(&mut pen, &all[usize::from(!is_search)..]);
    }
    if let Some((tone, text)) = app.message() {
        pen.skip(1).text(text, tone);
        return;
    }
    if let Some(dialog) = &app.dialog {
        return keys(&mut pen, dialog.keys());
    }
    if !app.filter.is_empty() {
        let text = fitted(&app.filter, 20, pen.canvas.theme.ascii);
        pen.at_end(&format!(" filter: {text} "), Tone::Badge, Some(Hit::Key(F(4))));
    }
    let mut all = vec![(F(1), "Help"), (F(2), "Setup"), (F(3), "Search"), (F(4), "Filter")];
    match app.playback {
        Some(_) => {
            all.splice(1..1, [(Char(' '), "Pause"), (Char(','), "-10s"), (Char('.'), "+10s")]);
            all.splice(4..4, [(Char('<'), "Slower"), (Char('>'), "Faster")]);
        }
        None if app.nodes.is_held => {
            all.splice(1..1, [(Char(' '), "Live"), (Char(','), "Earlier"), (Char('.'), "Later")]);
            all.insert(4, (F(5), "Start"));
        }
        None => {
            all.extend([(F(5), "Start"), (F(6), "Stop"), (F(7), "Sort"), (F(9), "Signal")]);
            all.extend([(F(12), "Save"), (Char(' '), "Pause"), (Tab, "GPU"), (Enter, "Details")]);
        }
    }
    all.push((F(10), "Quit"));
    keys(&mut pen, &all);
}

/// As many as fit. The last is the way out, and is always among them.
fn keys(pen: &mut Pen, keys: &[(KeyCode, &str)]) {
    let width = |(key, label): &(KeyCode, &str)| (key.to_string().len() + label.len() + 1) as u16;
    let Some((last, others)) = keys.split_last() else { return };
    let is_roomy = keys.iter().take(9).map(|key| width(key) + 2).sum::<u16>() <= pen.left();
    // `F1Help` can be read, but not `,Earlier`.
    let gap = u16::from(is_roomy || keys.iter().take(9).any(|key| !matches!(key.0, F(_))));
    let mut room = pen.left().saturating_sub(width(last) + gap - 1);
    let fits = |key: &&(KeyCode, &str)| {
        room.checked_sub(width(key) + 2 * gap).map(|left| room = left).is_some()
    };
    for entry @ &(key, label) in others.iter().take_while(fits).chain([last]) {
        pen.canvas.mark(Rect::new(pen.x, pen.y, width(entry) + gap, 1), Hit::Key(key));
        pen.text(&key.to_string(), Tone::Accent).skip(gap).text(label, Tone::Plain).skip(1 + gap);
    }
}
