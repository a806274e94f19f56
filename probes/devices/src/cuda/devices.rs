//! Names the devices, by the numbers that this process has for them.

use wakeline_probe::{Event, Kind, define, intern};

use super::cupti::Driver;
use crate::support::uuid_text;

/// Not from a callback, where the driver must not be called.
pub fn describe() {
    let Some(driver) = Driver::held() else { return };
    let mut count = 0;
    // SAFETY: here and below, the driver fills in locals of the size that it is told.
    unsafe { (driver.count)(&mut count) };
    for ordinal in 0..count {
        let (mut device, mut uuid) = (0, [0; 16]);
        if unsafe { (driver.device)(&mut device, ordinal) } != 0 {
            continue;
        }
        let [name, bus] = [driver.name, driver.bus].map(|ask| {
            let mut text = [0; 256];
            unsafe { ask(text.as_mut_ptr(), 255, device) };
            text.into_iter().take_while(|&byte| byte != 0).collect::<Vec<_>>()
        });
        let has_uuid = unsafe { (driver.uuid)(&mut uuid, device) } == 0;
        let uuid = has_uuid.then(|| intern(uuid_text(uuid).as_bytes()));
        define(Event::with_text(
            Kind::Gpu,
            &name,
            &[ordinal.into(), uuid.into(), intern(&bus).into()],
        ));
    }
}
