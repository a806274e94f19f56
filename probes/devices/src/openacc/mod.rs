//! OpenACC, through the callbacks of GCC's runtime.

mod abi;

use std::sync::LazyLock;

use abi::*;
use wakeline_probe::{
    Event, Kind, Lane, Value, instant, intern, keeping_errno, name, traces, warn,
};

use crate::objects;
use crate::support::text;

type Register = extern "C" fn(u32, extern "C" fn(Profile, Data), u32);

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Other,
    Data,
    Launch,
}

/// Each with its name, class and number in an export.
const EVENTS: [(u32, &str, Class, u32); 14] = [
    (INIT, "Device Init", Class::Other, 1),
    (SHUTDOWN, "Device Shutdown", Class::Other, 2),
    (LAUNCH, "Enqueue Launch", Class::Launch, 4),
    (UPLOAD, "Enqueue Upload", Class::Data, 5),
    (DOWNLOAD, "Enqueue Download", Class::Data, 6),
    (WAIT, "Wait", Class::Other, 7),
    (COMPUTE, "Compute Construct", Class::Other, 9),
    (UPDATE, "Update", Class::Other, 10),
    (ENTER_DATA, "Enter Data", Class::Other, 11),
    (EXIT_DATA, "Exit Data", Class::Other, 12),
    (CREATE, "Create", Class::Data, 13),
    (DELETE, "Delete", Class::Data, 14),
    (ALLOCATE, "Alloc", Class::Data, 15),
    (FREE, "Free", Class::Data, 16),
];

static LANE: LazyLock<Lane> = LazyLock::new(|| Lane::named(name!("OpenACC regions")));

/// The others end with the event of the next number.
fn is_instant(event: u32) -> bool {
    (CREATE..=FREE).contains(&event)
}

#[unsafe(no_mangle)]
extern "C" fn acc_register_library(register: Register) {
    if !traces("openacc") {
        return;
    }
    let mut runtime = String::from("a static program");
    objects::each(|object| {
        if object.holds(register as usize) {
            runtime = objects::shown(object.path());
        }
    });
    // The standard leaves the numbers and the layouts to each runtime.
    if !runtime.starts_with("libgomp") {
        return warn(&format!(
            "OpenACC is not traced: its runtime is in {runtime}, and only GCC's libgomp is known"
        ));
    }
    for (event, ..) in EVENTS {
        register(event, on_start, 0);
        if !is_instant(event) {
            register(event + 1, on_end, 0);
        }
    }
}

extern "C" fn on_start(profile: Profile, data: Data) {
    let Some(&(event, name, class, number)) =
        EVENTS.iter().find(|known| known.0 == profile.event())
    else {
        return;
    };
    // SAFETY: they are strings, or null.
    let (file, function) = unsafe { (text(profile.file()), text(profile.function())) };
    let line = Some(profile.line()).filter(|&line| line > 0);
    let source = line.filter(|_| !file.is_empty()).map(|line| {
        keeping_errno(|| {
            intern(&[name.as_bytes(), b"@", file, format!(":{line}").as_bytes()].concat())
        })
    });
    let values: [Value; _] = [
        (class as u32).into(),
        number.into(),
        (class == Class::Data).then(|| data.bytes()).into(),
        source.into(),
        (!function.is_empty()).then(|| intern(function)).into(),
        line.into(),
    ];
    let described = Event::with_text(Kind::OpenAcc, name.as_bytes(), &values);
    if is_instant(event) { instant(described) } else { _ = LANE.push(described) }
}

extern "C" fn on_end(_: Profile, _: Data) {
    LANE.pop(&[]);
}
