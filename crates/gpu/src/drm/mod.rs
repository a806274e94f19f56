//! AMD's and Intel's GPUs, through sysfs and the kernel's usage statistics for each client.

mod amd;
mod card;
mod clients;
mod fdinfo;
mod intel;
mod kfd;
mod scan;
mod sysfs;

use std::sync::Arc;

use crate::Vendor;
use crate::monitor::Found;
use crate::processes::Host;
use card::Card;
use scan::Scanner;
use sysfs::Folder;

pub fn find(host: &Arc<Host>) -> Found {
    let class = Folder(host.path("sys/class/drm"));
    let (mut found, mut cards) = (Found::default(), Vec::new());
    // Names such as `card0-DP-1` are connectors.
    let is_card = |name: &String| {
        name.strip_prefix("card").is_some_and(|number| number.parse::<u32>().is_ok())
    };
    for name in class.names().into_iter().filter(is_card) {
        let card = class.below(&name);
        let (Some(driver), Some(bus)) = (card.link_name("device/driver"), card.link_name("device"))
        else {
            continue;
        };
        match driver.as_str() {
            "amdgpu" => cards.push((bus, Vendor::Amd, card)),
            "i915" | "xe" => cards.push((bus, Vendor::Intel, card)),
            "nouveau" | "radeon" => found.problems.push(format!(
                "the GPU at {bus} is left out: its driver is {driver}, which gives no readings"
            )),
            _ => {}
        }
    }
    cards.sort_by(|a, b| a.0.cmp(&b.0));
    let scanner = Arc::new(Scanner::new(host.clone()));
    let sensor =
        |(bus, vendor, card)| Box::new(Card::new(host, scanner.clone(), card, vendor, bus)) as _;
    found.sensors = cards.into_iter().map(sensor).collect();
    let place = class.0.display();
    found
        .looked_for
        .push(format!("AMD and Intel: no card in {place} has the driver amdgpu, i915 or xe"));
    found
}
