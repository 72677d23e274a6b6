//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[&CONFLICTING_DECLARATION];

pub static CONFLICTING_DECLARATION: Code = Code {
    name: "conflicting-declaration",
    summary: "Two files disagree about the type of something that device code uses.",
    explanation: "\
A kernel is compiled together with the functions that it calls, so each file must declare them, and their global
variables, as they are defined.

```c
double scale();                    /* main.c */
double scale(float x) { ... }      /* scale.c */
```

Declare the function with its parameters in a header, and include that in both files.",
};
