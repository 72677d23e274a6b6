// The shape of a launch, and a work-item's place in it.

override group_x: u32;

override group_y: u32;

override group_z: u32;

override subgroup_width: u32;

override lanes: u32;

override group_size = group_x * group_y * group_z;

fn group_number(id: vec3u, count: vec3u) -> u32 {
    return (id.z * count.y + id.y) * count.x + id.x;
}

fn item_number(id: vec3u, count: vec3u, item: u32) -> i64 {
    return i64(u64(group_number(id, count)) * u64(group_size) + u64(item));
}

fn trips_i32(first: i32, end: i32) -> u32 {
    return u32(max(first, end)) - u32(first);
}

fn trips_i64(first: i64, end: i64) -> u64 {
    return u64(max(first, end)) - u64(first);
}

fn trips_T(first: T, end: T) -> T {
    return max(first, end) - first;
}

// Keeps a constant from being evaluated, and rejected, as the shader is compiled.
fn run_time_T(value: T) -> T {
    return value;
}
