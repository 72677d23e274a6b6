//! The diagnostics of `accport verify`.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[&REGION_DIFFERS, &REGION_UNCHECKED];

pub static REGION_DIFFERS: Code = Code {
    name: "region-differs",
    summary: "A region computes other values on the device than as serial C.",
    explanation: "\
`accport verify` ran the region both ways from the same state, and they wrote different values. Most often the
iterations of a loop that was asserted to be parallel depend on each other.

```c
#pragma acc parallel loop
for (int i = 1; i < n; i++)
    depth[i] = depth[parent[i]] + 1;
```

Mark such a loop `seq`. If the values are close and the program amplifies rounding errors, pass `--strict-fp`, or set
`--rtol` and `--atol`.",
};

pub static REGION_UNCHECKED: Code = Code {
    name: "region-unchecked",
    summary: "Serial C cannot judge a region.",
    explanation: "\
`accport verify` could not compare the region on its own, so only the whole program's output vouches for it. The host
cannot run it, or its results depend on the order of its atomic operations.

```c
double *v = acc_malloc(n * sizeof *v);
#pragma acc parallel loop deviceptr(v)
for (int i = 0; i < n; i++)
    v[i] = i;
```

Make the program print what the region computes, or give it host memory and a data clause.",
};
