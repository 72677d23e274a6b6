//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[&UNSUPPORTED, &INVALID_SHADER];

pub static UNSUPPORTED: Code = Code {
    name: "unsupported-in-wgsl",
    summary: "a kernel uses something that a shader cannot express",
    explanation: "\
A shader has no stack, no heap and no locks. So it cannot declare an array whose length is known only at run time, keep
a `static` variable between calls, or change a 16-byte number in one indivisible step.

```c
#pragma acc routine seq
double median(const double *row, int n) {
    double sorted[n];
    ...
}
```

Give the array a constant length, such as `double sorted[MAX_N]`, or let the caller pass memory for it. For `atomic`,
use `double` instead of `long double`, or a `reduction` clause.
",
};

pub static INVALID_SHADER: Code = Code {
    name: "invalid-shader",
    summary: "the shader compiler rejects a generated kernel",
    explanation: "\
Every shader is validated before it is written. A rejection means that the kernel passes one of WGSL's limits, or that
accport has a fault. The note quotes the shader compiler.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++) {
    double table[1 << 29]; /* A type may take at most 2 GiB. */
    ...
}
```

Make the private data smaller or the nesting shallower. If the note names no limit, please report the region.
",
};
