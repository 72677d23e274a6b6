//! Chooses the shape of a launch from its trip counts and the device.
//!
//! Kernels stride over their iterations, so any shape is right and this is only about speed. Each size of work-group
//! costs a compilation, so sizes are powers of two and there are few of them.

use crate::gpu::Processor;

/// The iterations of a launch. A size may be zero, negative or [`Grid::UNKNOWN`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grid {
    /// One work-item.
    Single,
    /// The trip count along each axis, with 1 for an axis that the kernel lacks.
    Items([i64; 3]),
    /// A team of lanes for each of `count` iterations, whose inner loops have about `width` iterations.
    Teams { count: i64, width: i64 },
    /// `count` work-groups of exactly `size` work-items, for a kernel that is written for that size.
    Groups { count: i64, size: u32 },
}

/// The shape of a work-group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Group {
    pub size: [u32; 3],
    pub lanes: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub group: Group,
    pub groups: [u32; 3],
}

/// What else bounds a launch.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Bounds {
    pub item_limit: Option<u32>,
    /// Each work-group ends with a reduction, and leaves a result for a second pass.
    pub reduces: bool,
}

/// The work-items that one multiprocessor of a GPU runs at once.
const RESIDENT_ITEMS: u64 = 2048;
const WAVES: u64 = 8;
const LARGE_GROUP: u64 = 256;
const SMALL_GROUP: u64 = 64;
/// Keeps an axis's stride well inside a 32-bit counter.
const MAX_ITEMS_ALONG_AXIS: u64 = 1 << 30;
/// Guesses for inner loops of unknown length, which are mostly the rows of a sparse matrix.
const SHORT_ROW: u64 = 16;
const LONG_ROW: u64 = 64;

impl Grid {
    /// A size that only the device knows.
    pub const UNKNOWN: i64 = i64::MIN;

    pub(crate) fn shape(self, processor: &Processor, bounds: Bounds) -> Shape {
        let largest = processor.max_group.min(bounds.item_limit.map_or(u64::MAX, |limit| floor_power(limit.into())));
        let policy = Policy { processor, largest };
        let (size, lanes, mut groups) = match self {
            Self::Single => ([1; 3], 1, [1; 3]),
            Self::Items(counts) => policy.items(counts),
            Self::Groups { count, size } => ([size.into(), 1, 1], size.into(), [count.max(1).unsigned_abs(), 1, 1]),
            Self::Teams { count, width } => policy.teams(known(count), known(width)),
        };

        let items: u64 = size.iter().product();
        let mut allowed = bounds.item_limit.map_or(u64::MAX, |limit| u64::from(limit) / items);
        if bounds.reduces {
            // More work-groups than run at once balance the load, whatever share of the device each takes.
            allowed = allowed.min(WAVES * policy.capacity() / items);
        }
        // The outer axes get their work-groups first, so that what is left to stride through is the innermost loop.
        for axis in [2, 1, 0] {
            let most = processor.max_groups[axis].min(MAX_ITEMS_ALONG_AXIS / size[axis]).min(allowed);
            groups[axis] = groups[axis].min(most).max(1);
            allowed /= groups[axis];
        }
        let groups = groups.map(|count| count as u32);
        Shape { group: Group { size: size.map(|size| size as u32), lanes: lanes as u32 }, groups }
    }
}

impl Group {
    /// For the second pass of reductions.
    pub fn finishing(processor: &Processor) -> Self {
        let size = if processor.is_cpu { processor.subgroup_width } else { processor.max_group } as u32;
        Self { size: [size, 1, 1], lanes: size }
    }
}

struct Policy<'a> {
    processor: &'a Processor,
    /// The most work-items in a work-group.
    largest: u64,
}

/// The work-group's size, the width of a team, and the work-groups that give each iteration its own.
type Choice = ([u64; 3], u64, [u64; 3]);

impl Policy<'_> {
    /// The work-items that fill the device.
    fn capacity(&self) -> u64 {
        self.processor.units * RESIDENT_ITEMS
    }

    /// Small groups spread a small launch over more of the device.
    fn group_size(&self, items: u64) -> u64 {
        let size = if items >= self.capacity() / 2 { LARGE_GROUP } else { SMALL_GROUP };
        size.max(self.processor.subgroup_width).min(self.largest)
    }

    fn items(&self, counts: [i64; 3]) -> Choice {
        let unknown = counts.iter().filter(|&&count| count == Grid::UNKNOWN).count();
        let product = counts.into_iter().filter_map(known).fold(1, u64::saturating_mul);
        let guess = (self.capacity() as f64 / product as f64).powf(1.0 / unknown as f64) as u64;
        let [x, y, z] = counts.map(|count| known(count).unwrap_or(guess.max(SHORT_ROW)));

        // A few rows in each group let a stencil share its loads. What the outer axes cannot use goes back to x.
        let size = self.group_size(x.saturating_mul(y).saturating_mul(z));
        let rows = size / ceiling_power(x).min(SMALL_GROUP).min(size);
        let size_y = ceiling_power(y).min(rows);
        let size_z = ceiling_power(z).min(rows / size_y).min(SMALL_GROUP);
        let size_x = size / (size_y * size_z);
        // Where there is plenty of work, an item takes several rows, and keeps what they share in registers.
        let rows_each = if x.saturating_mul(y) >= 64 * self.capacity() && y >= 1024 { 4 } else { 1 };
        ([size_x, size_y, size_z], size_x, [x.div_ceil(size_x), y.div_ceil(size_y * rows_each), z.div_ceil(size_z)])
    }

    fn teams(&self, count: Option<u64>, width: Option<u64>) -> Choice {
        let lanes = self.lanes(count.unwrap_or(u64::MAX), width).min(self.largest);
        let items = count.map_or(self.capacity(), |count| count.saturating_mul(lanes));
        let size = if lanes > self.processor.subgroup_width { lanes } else { self.group_size(items) };
        ([size, 1, 1], lanes, [items.div_ceil(size), 1, 1])
    }

    fn lanes(&self, count: u64, width: Option<u64>) -> u64 {
        let subgroup = self.processor.subgroup_width;
        let usual = width.unwrap_or(if count >= self.capacity() { SHORT_ROW } else { LONG_ROW });
        if self.processor.is_cpu {
            // A work-group runs on one core, so a team wider than its vectors only adds barriers.
            return if usual >= 4 * subgroup || count < subgroup { subgroup } else { 1 };
        }
        // The wider a team, the more it costs to combine its lanes, and the more iterations each needs to pay for that.
        let tiers = [(4, 4), (8, subgroup), (16, LARGE_GROUP)];
        let for_width = tiers.map(|(iterations, widest)| floor_power(usual / iterations).min(widest));
        let to_fill =
            ceiling_power(self.capacity() / 2 / count).min(width.map_or(LARGE_GROUP, |width| ceiling_power(width / 2)));
        for_width.into_iter().fold(to_fill, u64::max)
    }
}

/// At least 1.
fn known(size: i64) -> Option<u64> {
    (size != Grid::UNKNOWN).then(|| size.max(1).unsigned_abs())
}

fn floor_power(value: u64) -> u64 {
    1 << value.max(1).ilog2()
}

fn ceiling_power(value: u64) -> u64 {
    value.min(1 << 62).next_power_of_two()
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU: Processor = Processor {
        is_cpu: false,
        units: 132,
        subgroup_width: 32,
        max_group: 1024,
        max_groups: [(1 << 31) - 1, 65535, 65535],
    };
    const CPU: Processor =
        Processor { is_cpu: true, units: 2, subgroup_width: 8, max_group: 1024, max_groups: [65535; 3] };

    #[test]
    fn teams_are_as_wide_as_their_rows_and_the_device_need() {
        let lanes =
            |processor, count, width| Grid::Teams { count, width }.shape(processor, Bounds::default()).group.lanes;
        assert_eq!(lanes(&GPU, 224, 262_147), 1024);
        assert_eq!(lanes(&GPU, 500_000, 200), 16);
        assert_eq!(lanes(&GPU, 4_000_000, 20), 4);
        assert_eq!(lanes(&GPU, 4_000_000, 3), 1);
        assert_eq!(lanes(&GPU, 4_000_000, Grid::UNKNOWN), 4);
        assert_eq!(lanes(&CPU, 224, 262_147), 8);
        assert_eq!(lanes(&CPU, 4_000_000, 20), 1);
    }

    #[test]
    fn a_short_inner_axis_leaves_its_lanes_to_the_next() {
        let size = |counts| Grid::Items(counts).shape(&GPU, Bounds::default()).group.size;
        assert_eq!(size([1 << 24, 1, 1]), [256, 1, 1]);
        assert_eq!(size([3, 1 << 24, 1]), [4, 64, 1]);
        assert_eq!(size([4097, 4097, 1]), [64, 4, 1]);
    }

    #[test]
    fn every_shape_keeps_the_contract_with_shaders() {
        let sizes = [Grid::UNKNOWN, -5, 0, 1, 3, 33, 1000, 70_000, 1 << 33, i64::MAX];
        let pairs = sizes.iter().flat_map(|&a| sizes.map(|b| (a, b)));
        let grids = pairs
            .flat_map(|(a, b)| [Grid::Items([a, b, 1]), Grid::Items([a, 1, b]), Grid::Teams { count: a, width: b }]);
        for grid in grids {
            for (processor, item_limit, reduces) in
                [(&GPU, None, false), (&GPU, Some(300), true), (&CPU, Some(5000), false), (&CPU, None, true)]
            {
                let Shape { group: Group { size, lanes }, groups } =
                    grid.shape(processor, Bounds { item_limit, reduces });
                let (items, subgroup) = (size.iter().product::<u32>(), processor.subgroup_width as u32);
                assert!(items.is_power_of_two() && (subgroup..=1024).contains(&items), "{grid:?}");
                assert!(lanes == size[0] || lanes.is_power_of_two() && lanes <= subgroup, "{grid:?}");
                assert!((0..3).all(|axis| (1..=processor.max_groups[axis]).contains(&groups[axis].into())), "{grid:?}");
                assert!(item_limit.is_none_or(|limit| items * groups.iter().product::<u32>() <= limit), "{grid:?}");
                // A second work-item along an axis that the kernel lacks would repeat the first one's work.
                let counts = if let Grid::Items(counts) = grid { counts } else { [0, 1, 1] };
                assert!((1..3).all(|axis| counts[axis] != 1 || size[axis] * groups[axis] == 1), "{grid:?}");
            }
        }
    }
}
