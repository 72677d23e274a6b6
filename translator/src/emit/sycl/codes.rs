//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[&NOT_IN_SYCL];

pub static NOT_IN_SYCL: Code = Code {
    name: "not-in-sycl",
    summary: "device code uses something that a SYCL kernel cannot express",
    explanation: "\
A SYCL kernel cannot declare an array of variable length, reach a `long double` inside a struct, or change a number \
wider than 64 bits atomically.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++) {
    double window[width];
    ...
}
```

Give the array a constant length, or declare it before the region and name it in a `private` clause. Make a \
`long double` member a `double`. Update the two parts of a complex number with two `atomic` constructs.",
};
