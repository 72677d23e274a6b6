//! Launches hand-written shaders through the Rust API.

use accport_runtime::{Action, Arg, Device, ErrorKind, Grid, Kernel, Region, Result, View, bytemuck};

const PRELUDE: &str = "
    enable wgpu_f64;
    enable wgpu_binding_array;
    override group_x: u32;
    override lanes: u32;
    override subgroup_width: u32;
    struct Item {
        @builtin(global_invocation_id) global: vec3u,
        @builtin(local_invocation_index) local: u32,
        @builtin(workgroup_id) group: vec3u,
        @builtin(num_workgroups) groups: vec3u,
    }";

const PAGES: &str = "
    struct Words { at: array<u32> }
    @group(2) @binding(1) var<storage, read_write> pages: binding_array<Words>;
    fn load(address: u64) -> u32 { return pages[u32(address >> 27) & 0xffff].at[(u32(address) & 0x7ffffff) / 4]; }
    fn store(address: u64, value: u32) { pages[u32(address >> 27) & 0xffff].at[(u32(address) & 0x7ffffff) / 4] = value; }";

fn kernel(source: &str, addressed: &str, units: &'static [u32]) -> &'static Kernel {
    let (source, addressed) = (format!("{PRELUDE}{source}").leak(), format!("{PRELUDE}{PAGES}{addressed}").leak());
    Box::leak(Box::new(Kernel::new("test", "test.c:1", source, addressed, units)))
}

/// `to[i] = from[i] * 3 + 1` for `i` in `0..n`, in steps of `step`.
fn affine() -> &'static Kernel {
    let source = "
        struct Args { target_at: i32, source_at: i32, n: i32, step: i32 }
        var<immediate> args: Args;
        @group(0) @binding(0) var<storage, read_write> to: array<u32>;
        @group(0) @binding(1) var<storage> source: array<u32>;
        @compute @workgroup_size(group_x) fn main(item: Item) {
            for (var i = i32(item.global.x) * args.step; i < args.n; i += i32(item.groups.x * group_x) * args.step) {
                to[args.target_at + i] = source[args.source_at + i] * 3 + 1;
            }
        }";
    let addressed = "
        struct Args { to: u64, source: u64, n: i32, step: i32 }
        var<immediate> args: Args;
        @compute @workgroup_size(group_x) fn main(item: Item) {
            for (var i = i32(item.global.x) * args.step; i < args.n; i += i32(item.groups.x * group_x) * args.step) {
                store(args.to + 4 * u64(i), load(args.source + 4 * u64(i)) * 3 + 1);
            }
        }";
    kernel(source, addressed, &[4, 4, 0, 0])
}

fn copy<'a, T: bytemuck::Pod>(region: &mut Region<'a>, elements: &'a mut [T]) -> Result<View<'a, T>> {
    let (len, view) = (elements.len() as i64, View::new("elements", elements));
    region.map(&[view.section(Action::Copy, 0, len)]).map(|()| view)
}

#[test]
fn a_section_is_indexed_like_its_array() -> Result<()> {
    let (mut to, from) = (vec![7_u32; 1000], (0..1000).collect::<Vec<u32>>());
    let mut region = Device::current()?.region("test.c:1");
    let (target, source) = (View::new("to", &mut to), View::new("from", &from));
    region.map(&[target.section(Action::CopyOut, 101, 799), source.section(Action::CopyIn, 99, 901)])?;
    let arguments = [target.offset(101).into(), source.offset(101).into(), Arg::value(799), Arg::value(1)];
    region.launch(affine(), Grid::Items([799, 1, 1]), &arguments)?;
    region.finish()?;
    assert!(to.iter().zip(0..).all(|(&value, i)| value == if (101..900).contains(&i) { i * 3 + 1 } else { 7 }));
    Ok(())
}

#[test]
fn batched_launches_run_in_order_on_one_buffer() -> Result<()> {
    let (device, kernel) = (Device::current()?, affine());
    let buffer = device.zeroed::<u32>(300)?;
    for _ in 0..1000 {
        let mut region = device.region("test.c:1");
        let data = View::new("buffer", &buffer);
        // SAFETY: the buffer has 300 elements.
        unsafe {
            region.launch_unchecked(
                kernel,
                Grid::Items([300, 1, 1]),
                &[data.into(), data.into(), Arg::value(300), Arg::value(1)],
            )
        }?;
        region.finish_batched()?;
    }
    let expected = (0..1000).fold(0_u32, |value, _| value.wrapping_mul(3).wrapping_add(1));
    assert_eq!(buffer.to_vec()?, [expected; 300]);
    Ok(())
}

#[test]
fn an_array_larger_than_a_page_is_reached_throughout() -> Result<()> {
    const N: i32 = 40_000_001;
    let mut values: Vec<u32> = (0..N as u32).collect();
    let mut region = Device::current()?.region("test.c:1");
    let data = copy(&mut region, &mut values)?;
    region.launch(
        affine(),
        Grid::Items([40_001, 1, 1]),
        &[data.into(), data.into(), Arg::value(N), Arg::value(1000)],
    )?;
    region.finish()?;
    assert!(values.iter().zip(0..).all(|(&value, i)| value == if i % 1000 == 0 { i * 3 + 1 } else { i }));
    Ok(())
}

#[test]
fn an_offset_of_part_of_a_unit_takes_the_addressed_form() -> Result<()> {
    let source = "
        struct Args { pairs: i32 }
        var<immediate> args: Args;
        @group(0) @binding(0) var<storage, read_write> pairs: array<vec2u>;
        @compute @workgroup_size(1) fn main() { pairs[args.pairs].y = 1; }";
    let addressed = "
        struct Args { pairs: u64 }
        var<immediate> args: Args;
        @compute @workgroup_size(1) fn main() { store(args.pairs + 4, 2); }";
    let (kernel, device) = (kernel(source, addressed, &[8]), Device::current()?);
    let words = device.zeroed::<u32>(4)?;
    let mut region = device.region("test.c:1");
    let data = View::new("words", &words);
    region.launch(kernel, Grid::Single, &[data.into()])?;
    region.launch(kernel, Grid::Single, &[data.offset(1).into()])?;
    region.finish()?;
    assert_eq!(words.to_vec()?, [0, 1, 2, 0]);
    Ok(())
}

#[test]
fn a_checked_launch_stays_within_its_arrays() -> Result<()> {
    let device = Device::current()?;
    let (small, neighbour) = (device.zeroed::<u32>(4)?, device.upload(&[5_u32; 64])?);
    let mut region = device.region("test.c:1");
    let data = View::new("small", &small);
    let arguments = [data.offset(-1000).into(), data.into(), Arg::value(100_000), Arg::value(1)];
    region.launch(affine(), Grid::Items([100_000, 1, 1]), &arguments)?;
    region.finish()?;
    assert_eq!(neighbour.to_vec()?, [5; 64]);
    Ok(())
}

#[test]
fn a_reduction_takes_two_passes_and_stored_arguments() -> Result<()> {
    let source = "
        struct Args { weights: array<u32, 40>, n: u32, sum: i32, groups: u32 }
        @group(1) @binding(0) var<storage> args: Args;
        @group(1) @binding(1) var<storage, read_write> partials: array<u64>;
        @group(0) @binding(2) var<storage, read_write> sum: array<u64>;
        var<workgroup> shares: array<u64, group_x / subgroup_width>;
        fn group_sum(own: u64, local: u32) -> u64 {
            shares[local / subgroup_width] = subgroupAdd(own);
            workgroupBarrier();
            var total = u64(0);
            for (var k = 0u; k < group_x / subgroup_width; k++) { total += shares[k]; }
            return total;
        }
        @compute @workgroup_size(group_x) fn main(item: Item) {
            var own = u64(0);
            for (var i = item.global.x; i < args.n; i += item.groups.x * group_x) { own += u64(i) * u64(args.weights[i % 40]); }
            partials[2 * item.group.x] = group_sum(own, item.local);
        }
        @compute @workgroup_size(group_x) fn finish(item: Item) {
            var own = u64(0);
            for (var k = item.local; k < args.groups; k += group_x) { own += partials[2 * k]; }
            let total = group_sum(own, item.local);
            if item.local == 0 { sum[args.sum] += total; }
        }";
    let (weights, n, mut sum) = ((1..=40).collect::<Vec<u32>>(), 1_000_003_u32, [11_u64]);
    let expected = 11 + (0..u64::from(n)).map(|i| i * (i % 40 + 1)).sum::<u64>();
    let weights: [[u32; 8]; 5] =
        *accport_runtime::bytemuck::from_bytes(accport_runtime::bytemuck::cast_slice(&weights));
    let mut region = Device::current()?.region("test.c:1");
    let target = copy(&mut region, &mut sum)?;
    let arguments = [Arg::value(weights), Arg::value(n), target.into()];
    region.launch(kernel(source, "", &[0, 0, 8]), Grid::Items([n.into(), 1, 1]), &arguments)?;
    assert_eq!(region.fetch(target)?, expected);
    region.finish()?;
    assert_eq!(sum, [expected]);
    Ok(())
}

#[test]
fn sub_groups_are_full_and_their_barrier_orders_storage() -> Result<()> {
    let source = "
        struct Args { out: i32 }
        var<immediate> args: Args;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(group_x) fn main(item: Item, @builtin(subgroup_size) size: u32) {
            let at = args.out + i32(item.global.x);
            out[at] = u32(size == subgroup_width && subgroupAdd(1u) == size);
            subgroupBarrier();
            let neighbour = out[args.out + i32(item.global.x ^ 1)];
            subgroupBarrier();
            out[at] += neighbour;
        }";
    let mut out = vec![0_u32; 1024];
    let mut region = Device::current()?.region("test.c:1");
    let data = copy(&mut region, &mut out)?;
    region.launch(kernel(source, "", &[4]), Grid::Items([1024, 1, 1]), &[data.into()])?;
    region.finish()?;
    assert_eq!(out, [2; 1024]);
    Ok(())
}

#[test]
fn floating_point_is_neither_reassociated_nor_assumed_finite() -> Result<()> {
    let source = "
        struct Args { v: i32 }
        var<immediate> args: Args;
        @group(0) @binding(0) var<storage, read_write> v: array<f64>;
        @compute @workgroup_size(1) fn main() {
            let x = v[args.v];
            let y = v[args.v + 1];
            let zero = v[args.v + 2];
            let nan = zero / zero;
            v[args.v] = x - ((x + y) - y);
            v[args.v + 1] = f64(u32(nan != nan));
            v[args.v + 2] = zero + 0;
        }";
    let mut v = [1.0, 1e17, -0.0];
    let mut region = Device::current()?.region("test.c:1");
    let data = copy(&mut region, &mut v)?;
    region.launch(kernel(source, "", &[8]), Grid::Single, &[data.into()])?;
    region.finish()?;
    assert_eq!(v.map(f64::to_bits), [1.0, 1.0, 0.0].map(f64::to_bits));
    Ok(())
}

#[test]
fn a_long_loop_runs_to_its_end_or_is_reported() -> Result<()> {
    let source = "
        struct Args { out: i32, n: u32 }
        var<immediate> args: Args;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {
            for (var i = 0u; i < args.n; i++) { out[args.out] = out[args.out] * 5 + i; }
        }";
    let (device, mut out) = (Device::current()?, [0_u32]);
    let mut region = device.region("test.c:1");
    let data = copy(&mut region, &mut out)?;
    region.launch(kernel(source, "", &[4, 0]), Grid::Single, &[data.into(), Arg::value(200_000)])?;
    match region.finish() {
        Ok(()) => assert_eq!(out, [(0..200_000).fold(0_u32, |value, i| value.wrapping_mul(5).wrapping_add(i))]),
        Err(error) => assert!(matches!(error.kind(), ErrorKind::LoopsCutShort) && device.info().problem.is_some()),
    }
    Ok(())
}

#[test]
fn misuse_is_an_error_that_says_where() -> Result<()> {
    let (device, values) = (Device::current()?, [0_u32; 4]);
    let (mut region, v) = (device.region("test.c:9"), View::new("v", &values));
    let message = |error: accport_runtime::Error| error.to_string();
    assert_eq!(
        message(region.map(&[v.section(Action::CopyIn, 2, 3)]).unwrap_err()),
        "test.c:9: `v[2:3]` is needed, but `v` has 4 elements"
    );
    assert!(
        message(region.map(&[v.section(Action::Present, 0, 4)]).unwrap_err())
            .starts_with("test.c:9: `v` [0:4] (16 bytes")
    );
    assert!(message(region.launch(affine(), Grid::Single, &[]).unwrap_err()).ends_with("does not take 0 arguments"));
    assert!(matches!(device.zeroed::<u64>(1 << 50).unwrap_err().kind(), ErrorKind::OutOfMemory { .. }));
    assert!(matches!(Device::open(Device::count()).unwrap_err().kind(), ErrorKind::NoSuchDevice { .. }));
    Ok(())
}

#[test]
fn a_view_stays_within_what_was_borrowed() -> Result<()> {
    let (device, shared, mut own) = (Device::current()?, [1_u32; 6], [2_u32; 6]);
    let mut buffer = device.upload(&shared)?;
    for view in [View::new("own", &mut own), View::new("buffer", &mut buffer)] {
        view.offset(7).set(-2, 9)?;
        assert_eq!(view.get(5)?, 9);
        for index in [-1, 6, i64::MIN, i64::MAX, 1 << 62] {
            assert!(view.get(index).is_err() && view.set(index, 0).is_err(), "{index}");
        }
        let map = |dimensions: &[_]| device.region("test.c:1").map(&[view.block(Action::Copy, dimensions)]);
        map(&[(0, 2, 3), (1, 2, 1)])?;
        assert!(map(&[(0, 2, 3), (1, 3, 1)]).is_err() && map(&[(1, i64::MAX, i64::MAX)]).is_err());
    }
    let view = View::new("shared", &shared);
    assert!(view.set(0, 0).is_err());
    assert!(device.region("test.c:1").update(&[view.section(Action::CopyOut, 0, 6)]).is_err());
    Ok(())
}
