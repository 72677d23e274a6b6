// Collective operations. `item` is always the index within the work-group. The shape of the launch is made of
// overrides, so each function compiles to one of its branches. Every order of combination is fixed. A truth value is
// a `u32`: on NVIDIA's driver, votes that passed a `bool` through work-group memory came out wrong.

@group(1) @binding(1) var<storage, read_write> partials: array<u64>;

var<workgroup> shared_T: array<T, 1024 / subgroup_width>;

fn team_barrier() {
    if lanes > subgroup_width {
        storageBarrier();
    } else if lanes > 1 {
        subgroupBarrier();
    }
}

fn team_first_T(value: T, item: u32) -> T {
    if lanes == 1 {
        return value;
    }
    if lanes <= subgroup_width {
        return subgroupShuffle(value, item % subgroup_width / lanes * lanes);
    }
    if item == 0 {
        shared_T[0] = value;
    }
    workgroupBarrier();
    let first = shared_T[0];
    workgroupBarrier();
    return first;
}

// The lane's place in a rotation of the team that has lane 0 on a multiple of `lanes`, in a row that starts at `index`.
fn aligned_lane(index: i32, item: u32) -> u32 {
    if lanes <= subgroup_width {
        return item % lanes;
    }
    return (item - u32(team_first_i32(index, item))) % lanes;
}

fn team_OP_T(value: T, item: u32) -> T {
    if lanes > subgroup_width {
        return group_OP_T(value, item);
    }
    if lanes == subgroup_width {
        return subgroup_OP_T(value);
    }
    return butterfly_OP_T(value, lanes);
}

// Reduces each run of `width` lanes, whatever the rest of the sub-group is doing.
fn butterfly_OP_T(value: T, width: u32) -> T {
    var total = value;
    for (var mask = 1u; mask < width; mask *= 2) {
        total = combine_OP_T(total, subgroupShuffleXor(total, mask));
    }
    return total;
}

fn group_OP_T(value: T, item: u32) -> T {
    if group_size == 1 {
        return value;
    }
    let own = subgroup_OP_T(value);
    if item % subgroup_width == 0 {
        shared_T[item / subgroup_width] = own;
    }
    workgroupBarrier();
    var total = identity_OP_T();
    for (var k = item % subgroup_width; k < group_size / subgroup_width; k += subgroup_width) {
        total = combine_OP_T(total, shared_T[k]);
    }
    workgroupBarrier();
    return subgroup_OP_T(total);
}

// Leaves the work-group's result for `finish`.
fn contribute_OP_T(slot: u32, value: T, item: u32) {
    let total = group_OP_T(value, item);
    if item == 0 {
        write_partial_T(2 * slot, total);
    }
}

// Combines what each work-group left for one of `count` reductions.
fn total_OP_T(reduction: u32, count: u32, groups: u32, item: u32) -> T {
    var total = identity_OP_T();
    for (var group = item; group < groups; group += group_size) {
        total = combine_OP_T(total, read_partial_T(2 * (group * count + reduction)));
    }
    return group_OP_T(total, item);
}

fn write_partial_T(at: u32, value: T) { partials[at] = u64(value); }

fn write_partial_f32(at: u32, value: f32) { partials[at] = u64(bitcast<u32>(value)); }

fn write_partial_f64(at: u32, value: f64) { partials[at] = bitcast<u64>(value); }

fn write_partial_c32(at: u32, value: c32) { write_partial_c64(at, c64(value)); }

fn write_partial_c64(at: u32, value: c64) {
    write_partial_f64(at, value.x);
    write_partial_f64(at + 1, value.y);
}

fn read_partial_T(at: u32) -> T { return T(partials[at]); }

fn read_partial_f32(at: u32) -> f32 { return bitcast<f32>(u32(partials[at])); }

fn read_partial_f64(at: u32) -> f64 { return bitcast<f64>(partials[at]); }

fn read_partial_c32(at: u32) -> c32 { return c32(read_partial_c64(at)); }

fn read_partial_c64(at: u32) -> c64 { return c64(read_partial_f64(at), read_partial_f64(at + 1)); }

fn subgroup_OP_T(value: T) -> T { return butterfly_OP_T(value, subgroup_width); }

fn subgroup_sum_T(value: T) -> T { return subgroupAdd(value); }

fn subgroup_all_u32(value: u32) -> u32 { return u32(subgroupAll(value != 0)); }

fn subgroup_any_u32(value: u32) -> u32 { return u32(subgroupAny(value != 0)); }

fn combine_sum_T(a: T, b: T) -> T { return a + b; }

fn combine_product_T(a: T, b: T) -> T { return a * b; }

fn combine_product_c32(a: c32, b: c32) -> c32 { return complex_multiply_f32(a, b); }

fn combine_product_c64(a: c64, b: c64) -> c64 { return complex_multiply_f64(a, b); }

fn combine_max_T(a: T, b: T) -> T { return max(a, b); }

fn combine_max_f32(a: f32, b: f32) -> f32 { return fmax_f32(a, b); }

fn combine_max_f64(a: f64, b: f64) -> f64 { return fmax_f64(a, b); }

fn combine_min_T(a: T, b: T) -> T { return min(a, b); }

fn combine_min_f32(a: f32, b: f32) -> f32 { return fmin_f32(a, b); }

fn combine_min_f64(a: f64, b: f64) -> f64 { return fmin_f64(a, b); }

fn combine_and_T(a: T, b: T) -> T { return a & b; }

fn combine_or_T(a: T, b: T) -> T { return a | b; }

fn combine_xor_T(a: T, b: T) -> T { return a ^ b; }

fn combine_all_u32(a: u32, b: u32) -> u32 { return a & b; }

fn combine_any_u32(a: u32, b: u32) -> u32 { return a | b; }

fn identity_OP_T() -> T { return T(); }

fn identity_product_T() -> T { return T(1); }

fn identity_product_c32() -> c32 { return c32(1.0, 0.0); }

fn identity_product_c64() -> c64 { return c64(1.0, 0.0); }

fn identity_max_i32() -> i32 { return -0x80000000; }

fn identity_max_i64() -> i64 { return -0x7fffffffffffffff - 1; }

fn identity_max_f32() -> f32 { return -infinity_f32(); }

fn identity_max_f64() -> f64 { return -infinity_f64(); }

fn identity_min_T() -> T { return ~identity_max_T(); }

fn identity_min_f32() -> f32 { return infinity_f32(); }

fn identity_min_f64() -> f64 { return infinity_f64(); }

fn identity_and_T() -> T { return ~run_time_T(0); }

fn identity_all_u32() -> u32 { return 1; }
