//! Draws how a kernel's loops are shared out: two work-groups, their lanes, and the iteration that each starts with.

use html_escape::encode_text;

use crate::plan::{Among, Flow, Grid, Kernel, KernelOp, Step};

const GROUPS_DRAWN: usize = 2;
const LANES_DRAWN: usize = 4;
const LANE_WIDTH: usize = 44;
const GROUP_WIDTH: usize = (LANES_DRAWN + 1) * LANE_WIDTH + 12;

#[derive(Debug)]
pub enum Picture {
    Single,
    /// The counters, the one along which neighbouring lanes lie first.
    Items(Vec<String>),
    Teams {
        groups: Vec<String>,
        lanes: Vec<String>,
    },
}

impl Picture {
    pub fn of(kernel: &Kernel) -> Self {
        let mut loops = Vec::new();
        find_loops(&kernel.body, &mut loops);
        let counters = |wanted: Among| {
            let mut names: Vec<_> =
                loops.iter().filter(|(among, _)| *among == wanted).map(|(_, name)| name.clone()).collect();
            names.dedup();
            names
        };
        match &kernel.grid {
            Grid::Single => Picture::Single,
            Grid::Items(axes) => {
                Picture::Items((0..axes.len()).flat_map(|axis| counters(Among::Items(axis))).collect())
            }
            Grid::Teams { .. } | Grid::Groups { .. } => {
                Picture::Teams { groups: counters(Among::Teams), lanes: counters(Among::Lanes) }
            }
        }
    }

    pub fn svg(&self) -> String {
        let mut shapes = String::new();
        let (group_count, lane_count) =
            if matches!(self, Picture::Single) { (1, 1) } else { (GROUPS_DRAWN, LANES_DRAWN) };
        for group in 0..group_count {
            let left = 1 + group * (GROUP_WIDTH + 12);
            shapes += &format!(r#"<rect class="group" x="{left}" y="1" width="{GROUP_WIDTH}" height="62" rx="6"/>"#);
            shapes += &label(left + GROUP_WIDTH / 2, 19, &self.group_title(group));
            for lane in 0..lane_count {
                let x = left + 8 + lane * LANE_WIDTH;
                shapes +=
                    &format!(r#"<rect class="lane" x="{x}" y="28" width="{}" height="27" rx="3"/>"#, LANE_WIDTH - 4);
                shapes += &label(x + LANE_WIDTH / 2 - 2, 46, &self.lane_title(group, lane));
            }
            if lane_count > 1 {
                shapes += &label(left + GROUP_WIDTH - LANE_WIDTH / 2, 46, "…");
            }
        }
        let width = GROUPS_DRAWN * (GROUP_WIDTH + 12) + 24;
        if group_count > 1 {
            shapes += &label(width - 14, 38, "…");
        }
        format!(r#"<svg viewBox="0 0 {width} 64" width="{width}" role="img">{shapes}</svg>"#)
    }

    pub fn caption(&self) -> String {
        match self {
            Picture::Single => "One lane runs every iteration in order.".into(),
            Picture::Items(counters) => match &counters[..] {
                [] => "Every lane does its own share.".into(),
                [only] => format!("Each lane takes an iteration of {only}. A group has w lanes."),
                [inner, outer @ ..] => format!(
                    "Each lane takes an iteration of the nest. Neighbouring lanes differ in {inner}, w to a row; further rows and groups cover {}.",
                    outer.join(" and ")
                ),
            },
            Picture::Teams { groups, lanes } => {
                let outer = if groups.is_empty() {
                    "a share of the work".into()
                } else {
                    format!("an iteration of {}", groups.join(", "))
                };
                let inner = if lanes.is_empty() {
                    "work on it together".into()
                } else {
                    format!("stride over {}", lanes.join(", then "))
                };
                format!("Each group takes {outer}, and its lanes {inner}.")
            }
        }
    }

    fn group_title(&self, group: usize) -> String {
        match self {
            Picture::Teams { groups, .. } if !groups.is_empty() => format!("group {group}: {} = {group}", groups[0]),
            Picture::Items(counters) if !counters.is_empty() => format!("group {group}: lanes over {}", counters[0]),
            Picture::Teams { .. } | Picture::Items(_) => format!("group {group}"),
            Picture::Single => "one work-item".into(),
        }
    }

    fn lane_title(&self, group: usize, lane: usize) -> String {
        match self {
            Picture::Single => "all".into(),
            Picture::Items(_) if group > 0 => format!("w+{lane}"),
            Picture::Items(_) | Picture::Teams { .. } => lane.to_string(),
        }
    }
}

fn find_loops(steps: &[Step], loops: &mut Vec<(Among, String)>) {
    for op in steps.iter().flat_map(Flow::ops) {
        if let KernelOp::Spread(spread) = op {
            loops.push((spread.among, spread.counter.name.clone()));
            find_loops(&spread.body, loops);
        }
    }
}

fn label(x: usize, y: usize, text: &str) -> String {
    format!(r#"<text x="{x}" y="{y}">{}</text>"#, encode_text(text))
}
