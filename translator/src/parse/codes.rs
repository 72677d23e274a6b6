//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[
    &SYNTAX_ERROR,
    &INVALID_C,
    &UNDECLARED_NAME,
    &UNREAD_DECLARATION,
    &NESTED_TOO_DEEPLY,
    &NOT_C,
    &UNKNOWN_DIRECTIVE,
    &UNKNOWN_CLAUSE,
    &INVALID_CLAUSE,
    &MISPLACED_DIRECTIVE,
    &INVALID_ATOMIC,
    &BARE_LOOP,
];

pub static SYNTAX_ERROR: Code = Code {
    name: "syntax-error",
    summary: "The code is not well-formed C",
    explanation: "\
A function that holds a directive must parse completely, after its macros are expanded.

```c
double sum = 0
#pragma acc parallel loop reduction(+:sum)
```

Fix the code at the marked place; here a `;` is missing. If your C compiler accepts the file, pass accport the same
`-D` and `-I` flags, or move the code that uses a compiler's extension into a function with no directives.",
};

pub static INVALID_C: Code = Code {
    name: "invalid-c",
    summary: "The code breaks a rule of C's types",
    explanation: "\
The code parses, but no C compiler would accept it.

```c
double x[100], t = 0.5;
x[t] = 1;
```

Fix the marked expression; here the subscript must be an integer, as in `x[(int)t]`.",
};

pub static UNDECLARED_NAME: Code = Code {
    name: "undeclared-name",
    summary: "A variable or a type is not declared",
    explanation: "\
A name is used, in C or in a clause, where no declaration of it is in scope.

```c
double values[100];
#pragma acc enter data copyin(valeus)
```

Correct the name or declare it. If a header or the build defines it, pass accport the build's `-I` and `-D` flags.",
};

pub static UNREAD_DECLARATION: Code = Code {
    name: "unread-declaration",
    summary: "A declaration with no directive could not be parsed",
    explanation: "\
The declaration has a syntax error, or uses an extension that accport does not know. It is passed on unchanged, and the
compiler that builds the port has the last word. Compute regions cannot use what it declares.

```c
int twice(int x) { int add(int y) { return x + y; } return add(x); }
```

If a region needs it, rewrite it in standard C; here, move the nested function out.",
};

pub static NESTED_TOO_DEEPLY: Code = Code {
    name: "nested-too-deeply",
    summary: "An expression, a statement or a type is nested past the limit",
    explanation: "\
Code may nest about 450 brackets, chain about 8,000 operators or 1,000 `else if`s, and nest 6 parenthesised types.
Only generated code comes near that.

```c
y = c0 + c1 + c2 + /* and 10,000 more */;
```

Split it into several statements, or name the inner types with `typedef`.",
};

pub static NOT_C: Code = Code {
    name: "not-c",
    summary: "The input is C++ or Fortran",
    explanation: "\
accport translates OpenACC in C. It judges a file by its content, so plain C in a `.cpp` file is fine.

```cpp
std::vector<double> x(n);
#pragma acc parallel loop
```

Move the loops into functions in a C file, pass them pointers and lengths, and translate that file.",
};

pub static UNKNOWN_DIRECTIVE: Code = Code {
    name: "unknown-directive",
    summary: "A `#pragma acc` names no OpenACC directive",
    explanation: "\
Other compilers may ignore such a line, and the loop then runs on the host in silence.

```c
#pragma acc paralel loop
```

Correct the name, here to `parallel loop`.",
};

pub static UNKNOWN_CLAUSE: Code = Code {
    name: "unknown-clause",
    summary: "A directive has a word that is no OpenACC clause",
    explanation: "\
The word is not a clause of OpenACC 3.3, nor an older spelling of one.

```c
#pragma acc parallel loop reducton(+:sum)
```

Correct the name, here to `reduction`.",
};

pub static INVALID_CLAUSE: Code = Code {
    name: "invalid-clause",
    summary: "A clause is malformed, or not allowed where it stands",
    explanation: "\
The clause has the wrong arguments, belongs on another directive, or conflicts with another clause.

```c
#pragma acc enter data copy(a[0:n])
```

Use a clause that the directive allows; here `copyin(a[0:n])`, with `copyout` on the matching `exit data`.",
};

pub static MISPLACED_DIRECTIVE: Code = Code {
    name: "misplaced-directive",
    summary: "A directive stands where OpenACC does not allow it",
    explanation: "\
A construct needs a statement after it, `loop` needs a loop, and `routine` needs a function. A directive such as
`update` is no statement to a C compiler, so it cannot be the whole body of an `if` or a loop.

```c
if (step % 100 == 0)
#pragma acc update self(u[0:n])
    save(u, n);
```

Move the directive, or add braces; here, around the directive and the call.",
};

pub static INVALID_ATOMIC: Code = Code {
    name: "invalid-atomic",
    summary: "`atomic` governs a statement that it does not allow",
    explanation: "\
An atomic statement reads, writes or updates one scalar with one operator, and may capture its old or new value.

```c
#pragma acc atomic update
peak = fmax(peak, x[i]);
```

Use one of the forms that the message lists, or a reduction; here `reduction(max:peak)` on the loop.",
};

pub static BARE_LOOP: Code = Code {
    name: "bare-loop",
    summary: "The input is a bare loop, so its variables' types were inferred",
    explanation: "\
Statements with no function around them are wrapped in one. Names that they do not declare become its parameters:
subscripts and bounds are `int`, and other values `double`. Arrays are taken not to overlap.

```c
#pragma acc parallel loop
for (i = 0; i < n; i++)
    y[i] += a * x[i];
```

Correct a guess with a declaration, as in `--assume 'float *x, *y'`, or give accport the whole function.",
};
