//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[
    &BARE_POINTER,
    &ELEMENT_AS_SECTION,
    &HOST_ONLY_CALL,
    &HOST_ONLY_CODE,
    &IMPLICIT_TRANSFER,
    &INVALID_KERNEL,
    &INVALID_SECTION,
    &JUMP_OUT_OF_REGION,
    &LONG_DOUBLE,
    &MANAGED_POINTER,
    &MAPPING,
    &DIRECTIVE_IN_REGION,
    &MISSING_DATA_CLAUSE,
    &RECURSION,
    &UNDEFINED_FUNCTION,
    &UNSET_ROWS,
    &UNSPREAD_LOOP,
];

pub static BARE_POINTER: Code = Code {
    name: "bare-pointer",
    summary: "A clause that moves data names a pointer, and not what it points to.",
    explanation: "\
OpenACC moves the pointer's own eight bytes, which is rarely what was meant.

```c
#pragma acc update self(a)
```

Name the elements: `update self(a[0:n])`.",
};

pub static ELEMENT_AS_SECTION: Code = Code {
    name: "element-as-section",
    summary: "A data clause has `a[n]` where it means `a[0:n]`.",
    explanation: "\
`a[n]` is one element. Some compilers read it as the first `n` elements, and so does accport when the code uses other
elements of `a`.

```c
#pragma acc parallel loop copy(a[n])
```

Write `copy(a[0:n])`, or `copy(a[n:1])` for the one element.",
};

pub static HOST_ONLY_CALL: Code = Code {
    name: "host-only-call",
    summary: "Device code calls a function that only the host can run.",
    explanation: "\
A region can call the functions of math.h, and any function that one of the input files defines. It cannot call the rest
of the C library, or call through a pointer.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    a[i] += rand();
```

Make the call before the region and pass its results in an array, or define a function that does the work. For random
numbers, hash the loop's index.",
};

pub static HOST_ONLY_CODE: Code = Code {
    name: "host-only-code",
    summary: "Device code uses a part of C that has no form on a device.",
    explanation: "\
Inline assembly, `va_arg`, 128-bit types and `static` variables that change exist only on the host.

```c
#pragma acc routine seq
int next(void) { static int count; return count++; }
```

Move that code out of the region, or pass the state as an argument.",
};

pub static IMPLICIT_TRANSFER: Code = Code {
    name: "implicit-transfer",
    summary: "A region copies data that no clause names.",
    explanation: "\
Data that is in no clause, and is not already present, is copied at each run of the region. For a pointer, the extent
comes from the subscripts.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    y[i] += x[i];
```

To copy it once for several regions, put them inside `#pragma acc data copyin(x[0:n]) copy(y[0:n])`.",
};

pub static INVALID_KERNEL: Code = Code {
    name: "invalid-kernel",
    summary: "accport made a kernel that breaks its own rules.",
    explanation: "\
Every kernel is validated before it is printed: for example, all the lanes of a work-group must reach each barrier.
This error is a fault in accport, and not in your code.

```sh
accport run --schedule direct program.c
```

The direct schedule has no barriers, and usually avoids the fault. Please report it with the loop.",
};

pub static INVALID_SECTION: Code = Code {
    name: "invalid-section",
    summary: "A clause names data whose size is not known, or that it cannot take.",
    explanation: "\
A range may leave out its length only for an array whose declaration gives it.

```c
void scale(double *a) {
#pragma acc data copy(a[:])
```

Give the length: `copy(a[0:n])`.",
};

pub static JUMP_OUT_OF_REGION: Code = Code {
    name: "jump-out-of-region",
    summary: "Control leaves a compute construct other than at its end.",
    explanation: "\
A device cannot return from the host's function, or jump to the host's code.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    if (a[i] < 0) return 1;
```

Record the outcome with `reduction(||:found)`, and act on it after the region.",
};

pub static LONG_DOUBLE: Code = Code {
    name: "long-double",
    summary: "Device code computes in `long double`, which becomes `double`.",
    explanation: "\
Devices have no type wider than `double`, so the results are less precise than the host's.

```c
long double sum = 0;
#pragma acc parallel loop reduction(+:sum)
```

Declare the variable `double`. If that is not precise enough, use a compensated sum.",
};

pub static MANAGED_POINTER: Code = Code {
    name: "managed-pointer",
    summary: "Under `--managed`, a region stores a pointer in memory that the host shares.",
    explanation: "\
The device works on a copy of the heap, at other addresses, so a pointer that it stores would mean nothing to the host.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    rows[i] = cells + i * width;
```

Set the pointers on the host, or store indices.",
};

pub static MAPPING: Code = Code {
    name: "mapping",
    summary: "How a kernel's loops map to work-groups and work-items.",
    explanation: "\
Each kernel has one such remark. Loops that it does not name are serial loops in the kernel.

```text
remark: a work-group per r, lanes on c; the sum over c is a group reduction
```

`--schedule direct` gives the plainest mapping, and `--strict-fp` keeps the order of floating-point sums that have no
`reduction` clause.",
};

pub static DIRECTIVE_IN_REGION: Code = Code {
    name: "directive-in-region",
    summary: "A directive that the host acts on stands in device code.",
    explanation: "\
Inside a compute construct, and in the functions that it calls, only `loop`, `atomic` and `cache` have a meaning.

```c
#pragma acc parallel
{
#pragma acc update self(a[0:n])
}
```

End the region before the directive. For a nested `parallel loop`, write `loop`.",
};

pub static MISSING_DATA_CLAUSE: Code = Code {
    name: "missing-data-clause",
    summary: "Under `default(none)`, a variable is in no clause.",
    explanation: "\
`default(none)` asks that every variable of the region has its data attribute spelt out.

```c
#pragma acc parallel loop default(none) copy(a[0:n]) firstprivate(n)
for (int i = 0; i < n; i++)
    a[i] *= factor;
```

Add a clause for it, here `firstprivate(factor)`.",
};

pub static RECURSION: Code = Code {
    name: "recursion",
    summary: "Device code calls a function that calls itself.",
    explanation: "\
Neither SYCL nor WGSL has a call stack.

```c
#pragma acc routine seq
int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
```

Rewrite the function as a loop.",
};

pub static UNDEFINED_FUNCTION: Code = Code {
    name: "undefined-function",
    summary: "Device code calls a function that none of the input files defines, or that several do.",
    explanation: "\
A kernel is compiled together with the functions that it calls, so accport needs their source.

```c
double drag(double speed);    /* defined in physics.c */

#pragma acc parallel loop
for (int i = 0; i < n; i++)
    force[i] = drag(speed[i]);
```

Name the other file too: `accport run main.c physics.c`. With `accport cc`, compile both files and link with it, and keep
the sources unchanged until then.",
};

pub static UNSET_ROWS: Code = Code {
    name: "unset-rows",
    summary: "A clause maps the rows of a table of pointers that has only just been allocated.",
    explanation: "\
A second range follows each pointer in the table, and these hold garbage. accport maps the table alone.

```c
double **rows = malloc(n * sizeof *rows);
#pragma acc enter data create(rows[0:n][0:1])
```

Write `create(rows[0:n])`, and map each row once it has been allocated: `create(rows[i:1][0:m])`.",
};

pub static UNSPREAD_LOOP: Code = Code {
    name: "unspread-loop",
    summary: "A loop has independent iterations, but something in or around it keeps it on one work-item.",
    explanation: "\
Each parallel loop becomes a kernel of its own, and the host runs the code around it. That is not possible through a
`goto` or a `switch`, or when a pointer that the device computes must pass from one kernel to the next. The result is
right, but slow. The message names the cause.

```c
#pragma acc parallel
switch (mode) {
case 1:
#pragma acc loop
    for (int i = 0; i < n; i++)
        a[i] *= 2;
}
```

Move the control flow out of the region, and give the loop its own `parallel loop`.",
};
