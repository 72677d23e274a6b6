//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[&CONFLICTING_PORTS, &ABSOLUTE_INCLUDE];

pub static CONFLICTING_PORTS: Code = Code {
    name: "conflicting-ports",
    summary: "One file of the port would need two different contents.",
    explanation: "\
The port holds one copy of each header. A header with directives that means different things in two input files cannot
have a single translation.

```c
#define REAL float     /* another input file defines it as double */
#include \"kernels.h\"
```

Translate the two files into separate folders, or build with `accport cc`, which ports each file on its own.",
};

pub static ABSOLUTE_INCLUDE: Code = Code {
    name: "absolute-include",
    summary: "A header that the port changes is included by an absolute path.",
    explanation: "\
The port holds a changed copy of the header, but an absolute `#include` would still find the original, whose directives
the compiler would ignore.

```c
#include \"/home/me/solver/kernels.h\"
```

Write `#include \"kernels.h\"` and pass `-I /home/me/solver`.",
};
