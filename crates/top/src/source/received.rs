//! Reads what another host sends. Nothing in it is trusted, least of all its size.

use std::collections::HashSet;

use wakeline_gpu::Sample;

pub const LONGEST_LINE: usize = 4 << 20;
/// The two bytes `{}` become a whole device, so objects are counted before they are parsed.
const MOST_OBJECTS: usize = 20_000;
const MOST_DEVICES: usize = 128;
const MOST_ITEMS: usize = 64;

/// `None` for a line that is no JSON object, such as a greeting from the login shell.
pub fn sample(line: &[u8], host: &str) -> Option<Result<Sample, String>> {
    line.starts_with(b"{").then(|| {
        if line.iter().filter(|&&byte| byte == b'{').count() > MOST_OBJECTS {
            return Err("it sent a sample with too many processes".into());
        }
        let mut sample: Sample = serde_json::from_slice(line)
            .map_err(|error| clipped(format!("it sent a bad sample: {error}"), 200))?;
        let mut seen = HashSet::new();
        if sample.devices.len() > MOST_DEVICES {
            return Err(format!("it sent a sample with more than {MOST_DEVICES} devices"));
        } else if !sample.devices.iter().all(|device| seen.insert(device.index)) {
            return Err("it sent a sample with two devices of one number".into());
        } else if sample.time_unix_ns <= 0 {
            return Err("it sent a sample without a time".into());
        }
        // One host cannot speak for another.
        sample.host = host.into();
        shorten(&mut sample);
        Ok(sample)
    })
}

pub fn clipped(text: String, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text;
    }
    format!("{}...", &text[..text.floor_char_boundary(most_bytes)])
}

fn shorten(sample: &mut Sample) {
    fn texts<'a>(texts: impl IntoIterator<Item = &'a mut Option<String>>, most_bytes: usize) {
        for text in texts {
            *text = text.take().map(|text| clipped(text, most_bytes));
        }
    }
    fn lines(lines: &mut Vec<String>, most_bytes: usize) {
        *lines = lines.drain(..).take(16).map(|line| clipped(line, most_bytes)).collect();
    }
    fn list<T>(items: &mut Vec<T>) -> &mut [T] {
        items.truncate(MOST_ITEMS);
        items.shrink_to_fit();
        items
    }
    texts([&mut sample.job], 64);
    lines(&mut sample.notes, 512);
    for device in &mut sample.devices {
        texts([&mut device.name, &mut device.uuid, &mut device.problem], 256);
        texts([&mut device.pci_bus_id, &mut device.driver_version], 64);
        device.throttle_reasons.iter_mut().for_each(|reasons| lines(reasons, 64));
        texts(device.xid_errors.iter_mut().flat_map(list).map(|xid| &mut xid.meaning), 128);
        for instance in list(&mut device.instances) {
            texts([&mut instance.name, &mut instance.uuid, &mut instance.vm], 128);
        }
        for process in &mut device.processes {
            texts([&mut process.user, &mut process.job, &mut process.container], 64);
            texts([&mut process.command], 4096);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_devices(devices: &str) -> Result<Sample, String> {
        let line = format!(r#"{{"host":"other","time_unix_ns":1,"devices":[{devices}]}}"#);
        sample(line.as_bytes(), "a").unwrap()
    }

    #[test]
    fn a_host_keeps_the_name_that_it_was_called_by_and_long_texts_are_cut() {
        let sample = with_devices(&format!(r#"{{"name":"{}","new":1}}"#, "é".repeat(9999)));
        let sample = sample.unwrap();
        assert_eq!(sample.host, "a");
        assert_eq!(sample.devices[0].name, Some("é".repeat(128) + "..."));
    }

    #[test]
    fn oversized_and_odd_samples_are_refused() {
        for (devices, cause) in [
            (vec!["{}"; 30_000].join(","), "too many"),
            (vec!["{}"; 129].join(","), "more than 128"),
            ("{},{}".into(), "one number"),
            (r#"{"index":-1}"#.into(), "bad sample"),
            ("[".repeat(100_000), "bad sample"),
        ] {
            assert!(with_devices(&devices).unwrap_err().contains(cause), "{cause}");
        }
        assert!(sample(b"Welcome to a", "a").is_none());
    }
}
