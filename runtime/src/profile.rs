//! What `ACCPORT_PROFILE=1` reports at exit.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use crate::launch::Kernel;

#[derive(Default)]
pub struct Profile {
    /// Launches and their time on the device, by position and name.
    kernels: HashMap<(&'static str, &'static str), (u64, Duration)>,
    pub uploads: Transfers,
    pub downloads: Transfers,
}

#[derive(Default)]
pub struct Transfers {
    count: u64,
    bytes: u64,
}

impl Profile {
    pub fn from_environment() -> Option<Self> {
        std::env::var_os("ACCPORT_PROFILE").filter(|value| !value.is_empty() && value != "0").map(|_| Self::default())
    }

    pub fn add_launch(&mut self, kernel: &Kernel, time: Duration) {
        let (launches, total) = self.kernels.entry((kernel.position, kernel.name)).or_default();
        *launches += 1;
        *total += time;
    }
}

impl Transfers {
    pub fn add(&mut self, bytes: usize) {
        self.count += 1;
        self.bytes += bytes as u64;
    }
}

/// The slowest kernel comes first.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kernels: Vec<_> = self
            .kernels
            .iter()
            .map(|((position, name), &(launches, time))| (format!("{position} {name}"), launches, time))
            .collect();
        kernels.sort_by_key(|&(_, _, time)| std::cmp::Reverse(time));
        let transfers = [("to the device", &self.uploads), ("to the host", &self.downloads)];
        let width = kernels.iter().map(|(label, ..)| label.chars().count()).fold(transfers[0].0.len(), usize::max);
        for (label, launches, time) in kernels {
            let noun = if launches == 1 { "launch" } else { "launches" };
            writeln!(f, "  {label:width$} {launches:8} {noun:9} {:12.3} ms", time.as_secs_f64() * 1e3)?;
        }
        for (label, Transfers { count, bytes }) in transfers {
            let noun = if *count == 1 { "transfer" } else { "transfers" };
            writeln!(f, "  {label:width$} {count:8} {noun:9} {bytes:12} bytes")?;
        }
        Ok(())
    }
}
