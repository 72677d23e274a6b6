//! Reads what the checks of `c/probes.c` logged.

use std::collections::BTreeSet;

use super::{Probe, Probes, codes};
use crate::diagnostic::{Diagnostic, count};

pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// How many regions were compared, and how many runs of them.
    pub checked: usize,
    pub runs: usize,
}

impl Probes {
    pub fn read_log(&self, log: &str) -> Findings {
        let mut diagnostics = Vec::from_iter(self.regions.iter().filter_map(|it| Some(unchecked(it, it.obstacle?))));
        let (mut checked, mut runs) = (BTreeSet::new(), 0);
        for line in log.lines() {
            let fields: Vec<_> = line.split('\t').collect();
            let Some(probe) = fields.get(1).and_then(|number| self.regions.get(number.parse::<usize>().ok()?)) else {
                continue;
            };
            match fields[..] {
                ["agrees", region] => {
                    checked.insert(region);
                    runs += 1;
                }
                ["crashed", _] => diagnostics.push(unchecked(probe, "on the host it crashes, from the device's data")),
                ["unordered", _] => diagnostics.push(unchecked(probe, "some results follow the order of its atomics")),
                ["differs", _, run, place, device, serial, others] => {
                    let message = format!("`{place}` is {device} on the device, and {serial} in serial C");
                    let error = codes::REGION_DIFFERS.error(probe.location.clone(), message);
                    let error = error.label(format!("after run {run} of this region"));
                    diagnostics.push(match others.parse() {
                        Ok(others @ 1..) => {
                            error.note(format!("that variable differs in {}", count(others + 1, "place")))
                        }
                        _ => error,
                    });
                }
                _ => {}
            }
        }
        Findings { diagnostics, checked: checked.len(), runs }
    }
}

fn unchecked(probe: &Probe, reason: &str) -> Diagnostic {
    codes::REGION_UNCHECKED.warning(probe.location.clone(), format!("serial C cannot judge this region: {reason}"))
}
