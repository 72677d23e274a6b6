//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[
    &BAD_CONDITION,
    &BAD_MACRO_CALL,
    &BAD_PREPROCESSOR_LINE,
    &ERROR_DIRECTIVE,
    &CUDA_LIBRARY,
    &INACTIVE_CALL,
    &INACTIVE_DIRECTIVE,
    &MISSING_HEADER,
    &PREPROCESSOR_LIMIT,
    &SOURCE_ENCODING,
    &UNTERMINATED,
];

pub static BAD_CONDITION: Code = Code {
    name: "bad-condition",
    summary: "The condition of an `#if` cannot be evaluated.",
    explanation: "An `#if` takes an integer expression. Names that are not macros count as 0, and floating-point numbers, strings and
`sizeof` are not allowed.

```c
#if TOLERANCE > 0.5
```

Compare integers, or move the test into C: `if (TOLERANCE > 0.5)`.",
};

pub static BAD_MACRO_CALL: Code = Code {
    name: "bad-macro-call",
    summary: "A macro cannot be expanded with these arguments.",
    explanation: "A macro is given too many or too few arguments, `##` joins two tokens that do not make one, or `_Pragma` is given
something other than a string. A comma outside parentheses always ends an argument, even inside braces.

```c
#define MAX(a, b) ((a) > (b) ? (a) : (b))
int m = MAX(1, 2, 3);
```

Give the macro the arguments that it takes: `MAX(1, MAX(2, 3))`.",
};

pub static BAD_PREPROCESSOR_LINE: Code = Code {
    name: "bad-preprocessor-line",
    summary: "A line that starts with `#` is malformed.",
    explanation: "The directive is unknown, lacks a part, or stands where it cannot, as an `#else` with no `#if` does.

```c
#inlcude <math.h>
```

Correct the line: `#include <math.h>`.",
};

pub static ERROR_DIRECTIVE: Code = Code {
    name: "error-directive",
    summary: "The program reached an `#error` or `#warning`.",
    explanation: "The message is the program's own. It usually means that a macro which the build defines is missing.

```c
#ifndef SIZE
#error define SIZE
#endif
```

Give accport the `-D` and `-I` flags of the build: `-DSIZE=1024`.",
};

pub static CUDA_LIBRARY: Code = Code {
    name: "cuda-library",
    summary: "The program uses a CUDA library, which a person must replace.",
    explanation: "\
accport translates the directives even if the library's header is missing. It cannot translate the calls, and the
library cannot use the port's device addresses. The SYCL port has a comment at each call that names its counterpart.

```c
#pragma acc host_data use_device(x, y)
cublasSaxpy(handle, n, &a, x, 1, y, 1);
```

Call oneMath instead, here `oneapi::math::blas::column_major::axpy`, and remove the `#include`.",
};

pub static INACTIVE_CALL: Code = Code {
    name: "inactive-call",
    summary: "A test for a compiler's name hides a call of the OpenACC library.",
    explanation: "\
accport has the predefined macros of the system's `cc`, so the port leaves this call out, and may lack the data or the
device that it asks for.

```c
#ifdef __PGI
acc_copyin(table, sizeof table);
#endif
```

Test `_OPENACC` instead, or run accport with `-D__PGI`.",
};

pub static INACTIVE_DIRECTIVE: Code = Code {
    name: "inactive-directive",
    summary: "An OpenACC directive is in a conditional branch that is not taken.",
    explanation: "Only the branches that the given flags select are translated. So that a rebuild with other flags cannot skip the
directive in silence, the port has an `#error` in this branch. accport has the predefined macros of the system's `cc`,
so a test for an OpenACC compiler's name fails.

```c
#ifdef __PGI
#pragma acc parallel loop
#endif
```

Test `_OPENACC` instead, or run accport with the flags that select the branch: `-D__PGI`. A branch under `#if 0` gets no
warning.",
};

pub static MISSING_HEADER: Code = Code {
    name: "missing-header",
    summary: "A header cannot be found or read.",
    explanation: r#"`#include "FILE"` is looked for beside the file that includes it, then in the `-I` directories, then in those of the
system's `cc`. `#include <FILE>` skips the first step. `<openacc.h>` is built in.

```c
#include <mpi.h>
```

Install the header if it is missing, and name its directory: `-I/usr/include/mpi`."#,
};

pub static PREPROCESSOR_LIMIT: Code = Code {
    name: "preprocessor-limit",
    summary: "Includes, conditionals or macros are nested too deeply or grow too large.",
    explanation: r#"Includes and macro arguments may nest 200 deep, conditionals and macro expansions 1,000 deep, and one expansion may take
four million tokens. A program that passes these limits usually recurses by mistake.

```c
/* grid.h */
#include "grid.h"
```

Break the cycle, for a header with `#pragma once` or an include guard."#,
};

pub static SOURCE_ENCODING: Code = Code {
    name: "source-encoding",
    summary: "A file is not in an encoding that C compilers read.",
    explanation: "Source files may be in UTF-8, with or without a byte order mark, or in an 8-bit encoding such as Latin-1. Some editors
and shells save UTF-16 instead. Lines must end in LF or CRLF, not in a lone CR.

```console
$ file saxpy.c
saxpy.c: C source, Unicode text, UTF-16, little-endian text
```

Convert the file: `iconv -f UTF-16 -t UTF-8 saxpy.c > saxpy-utf8.c`.",
};

pub static UNTERMINATED: Code = Code {
    name: "unterminated",
    summary: "A comment, literal, conditional or macro call is never closed.",
    explanation: r#"The error points at the opening `/*`, quote, `#if` or macro name. A conditional must end in the file where it begins,
and a literal on its line.

```c
#ifdef DEBUG
printf("step %d\n", step);
```

Add what closes it, here `#endif`."#,
};
