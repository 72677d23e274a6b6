//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[
    &MISSING_WAIT,
    &NOT_PRESENT,
    &OUTSIDE_SECTION,
    &PARTLY_PRESENT,
    &SHALLOW_COPY,
    &STALE_DEVICE_READ,
    &STALE_HOST_READ,
    &UNINITIALIZED_POINTER,
    &UNINITIALIZED_READ,
    &UNKNOWN_EXTENT,
];

pub static MISSING_WAIT: Code = Code {
    name: "missing-wait",
    summary: "The host uses the result of asynchronous work that it has not waited for.",
    explanation: "\
The host runs on past an `async` directive. Until it waits for that queue it may find old values, new ones or a mixture,
and so may a synchronous copy, such as the one at the end of a `data` construct.

```c
#pragma acc update self(a[0:n]) async(1)
printf(\"%g\\n\", a[0]);
```

Put `#pragma acc wait(1)` before the read.",
};

pub static NOT_PRESENT: Code = Code {
    name: "not-present",
    summary: "A `present` clause or an `update` names data that is not on the device.",
    explanation: "\
Nothing has mapped the data, or its mapping has ended. The program stops with an error when it gets there.

```c
double *a = malloc(n * sizeof *a);
#pragma acc parallel loop present(a[0:n])
```

Map it first with `#pragma acc enter data create(a[0:n])`, or use a clause that copies.",
};

pub static OUTSIDE_SECTION: Code = Code {
    name: "outside-section",
    summary: "A region accesses elements beyond the section that is on the device.",
    explanation: "\
The device has only the elements that a clause names. A section is a first element and a count, so `a[1:n]` ends with
`a[n]`.

```c
#pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n])
for (int i = 0; i < n; i++)
    b[i] = a[i + 1] - a[i];
```

Widen the section: `copyin(a[0:n + 1])`.",
};

pub static PARTLY_PRESENT: Code = Code {
    name: "partly-present",
    summary: "A section overlaps data that is on the device, but does not lie within it.",
    explanation: "\
A mapping cannot grow. The program stops with an error when it gets there.

```c
#pragma acc data copy(a[0:100])
{
    #pragma acc parallel loop copy(a[0:150])
```

Give the first clause every element that later ones name: `copy(a[0:150])`.",
};

pub static SHALLOW_COPY: Code = Code {
    name: "shallow-copy",
    summary: "A region uses a pointer in a struct, and only the struct is mapped.",
    explanation: "\
Copying a struct copies its pointers, which still hold addresses of the host. Where the subscripts show how many
elements the region uses, accport copies those at each run; other compilers' programs crash.

```c
#pragma acc parallel loop copy(track)
for (int i = 0; i < n; i++)
    track.samples[i] *= 3;
```

Name the elements after the struct: `copy(track, track.samples[0:n])`.",
};

pub static STALE_DEVICE_READ: Code = Code {
    name: "stale-device-read",
    summary: "The device reads data that the host has changed since it was copied in.",
    explanation: "\
The device has its own copy, and a data clause copies nothing that is already present.

```c
#pragma acc data copy(a[0:n])
{
    a[0] = 1;
    #pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] *= 2;
}
```

Put `#pragma acc update device(a[0:n])` before the region. `--fix` does so where that overwrites nothing newer.",
};

pub static STALE_HOST_READ: Code = Code {
    name: "stale-host-read",
    summary: "The host reads data whose newest values it does not have.",
    explanation: "\
What a region writes stays on the device until an `update self`, or until the end of the outermost `copy` or `copyout`.
The end of a `copyin` or a `create` discards it. This holds for scalars too, and so for reductions.

```c
#pragma acc data copyin(a[0:n], sum)
{
    #pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += a[i];
    printf(\"%g\\n\", sum);
}
```

Put `#pragma acc update self(sum)` before the read. `--fix` does so where that overwrites nothing newer. For a read
after the construct, use `copy(sum)`.",
};

pub static UNINITIALIZED_POINTER: Code = Code {
    name: "uninitialized-pointer",
    summary: "A data clause names elements of a pointer that has no value.",
    explanation: "\
Device memory is found by the address of its counterpart on the host, so even `create` needs a valid pointer.

```c
double *work;
#pragma acc data create(work[0:n])
```

Allocate it first: `double *work = malloc(n * sizeof *work);`.",
};

pub static UNINITIALIZED_READ: Code = Code {
    name: "uninitialized-read",
    summary: "The program reads device memory that nothing has written.",
    explanation: "\
`create` and `copyout` make a copy with no values. The device must write an element before it reads it, and `copyout`
overwrites the host's elements whether the device wrote them or not.

```c
#pragma acc parallel loop copyin(x[0:n]) copyout(y[0:n])
for (int i = 0; i < n; i++)
    y[i] += x[i];
```

Use `copy(y[0:n])`, or `copyout(zero: y[0:n])` to start from zeros.",
};

pub static UNKNOWN_EXTENT: Code = Code {
    name: "unknown-extent",
    summary: "A region uses a pointer that is in no clause, and its subscripts do not show how much to copy.",
    explanation: "\
The data must then be present already, or the program stops with an error. This is a warning when it is sure
to be absent, and otherwise a remark.

```c
#pragma acc parallel loop copyin(code[0:n]) copyout(out[0:n])
for (int i = 0; i < n; i++)
    out[i] = table[code[i]];
```

Add `copyin(table[0:size])`, or `present(table)` if a caller maps it.",
};
