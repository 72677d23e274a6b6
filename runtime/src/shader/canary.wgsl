
// Older versions of lavapipe leave every loop after its first iteration once a work-item has run 65,535 in all. So a
// short loop at the end of the kernel comes out wrong if any before it was cut short.
struct AccportCanary {
    is_raised: u32,
    // Hides the trip count from the compiler.
    zero: u32,
}
@group(1) @binding(2) var<storage, read_write> accport_canary: AccportCanary;

fn accport_check_loops() {
    var value = 0u;
    for (var i = 0u; i < accport_canary.zero + 2u; i++) {
        value = value * 3u + 1u;
    }
    if value != 4u {
        accport_canary.is_raised = 1u;
    }
}
