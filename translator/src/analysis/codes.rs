//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[
    &LOOP_DEPENDENCE,
    &POSSIBLE_DEPENDENCE,
    &POSSIBLE_ALIAS,
    &UNCOUNTABLE_LOOP,
    &EARLY_EXIT,
    &MISSING_REDUCTION,
    &NOT_A_REDUCTION,
    &MISSING_PRIVATE,
    &MISSING_ATOMIC,
    &CARRIED_INDUCTION,
    &LOST_RESULT,
    &GANG_DEPENDENCE,
    &TRIANGULAR_COLLAPSE,
    &LOAD_IMBALANCE,
];

pub static LOOP_DEPENDENCE: Code = Code {
    name: "loop-dependence",
    summary: "One iteration uses what another writes, so the loop runs in order",
    explanation: "\
accport found two iterations that reach the same place, at least one of them to write it. It runs that loop in order, so
the result is serial C's. The loops around and inside it stay parallel if they can.

```c
#pragma acc parallel loop
for (int k = 1; k < layers; k++)
    for (int c = 0; c < cols; c++)
        heat[k][c] += heat[k - 1][c];
```

Iteration `k = 1` writes `heat[1][0]`, which `k = 2` reads. Mark that loop `seq` and put `acc loop` on the loop over `c`.
If the loop is meant to read only old values, write the new ones to a second array. `--trust-directives` runs the loop in
parallel as written.",
};

pub static POSSIBLE_DEPENDENCE: Code = Code {
    name: "possible-dependence",
    summary: "A dependence is neither proved nor ruled out, so the loop runs in order",
    explanation: "\
In `kernels` and under `loop auto`, a loop runs in parallel only if its iterations are proved independent. Subscripts that
come from memory, and calls of functions that are defined in another file, prevent that proof.

```c
#pragma acc kernels
for (int i = 0; i < n; i++)
    sorted[rank[i]] = value[i];
```

If you know that the iterations are independent, here because no two ranks are equal, say so with
`#pragma acc loop independent`.",
};

pub static POSSIBLE_ALIAS: Code = Code {
    name: "possible-alias",
    summary: "Two pointers may lead to the same memory, so the loop runs in order",
    explanation: "\
Where it can, accport tests at launch whether two pointers overlap. It cannot for pointers that the loop itself loads or
changes, such as the rows of a `double **`.

```c
#pragma acc kernels
for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
        out[i][j] = 2 * in[i][j];
```

Declare the rows of what is written with `restrict`, as in `double *restrict *out`, or mark the loops
`#pragma acc loop independent`.",
};

pub static UNCOUNTABLE_LOOP: Code = Code {
    name: "uncountable-loop",
    summary: "The number of iterations is not known when the loop starts, so it runs in order",
    explanation: "\
Iterations can be shared out only if the loop steps one integer by a fixed amount towards a fixed bound.

```c
#pragma acc parallel loop
for (int width = 1; width < n; width *= 2)
    level[width] = 0;
```

Count the iterations, and compute the other values from the counter: `for (int k = 0; k < levels; k++) level[1 << k] = 0;`.
Mark the loop `seq` if it is meant to run in order.",
};

pub static EARLY_EXIT: Code = Code {
    name: "early-exit",
    summary: "A jump leaves the loop before its end, so it runs in order",
    explanation: "\
Whether an iteration runs depends on all those before it, so they cannot run at once.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++) {
    if (v[i] == 0)
        break;
    v[i] *= 2;
}
```

Find the stopping point in a first loop, with `if (v[i] == 0 && i < end) end = i;` under `reduction(min:end)`, and do the
work in a second. Use `continue` if the later iterations do no harm.",
};

pub static MISSING_REDUCTION: Code = Code {
    name: "missing-reduction",
    summary: "A parallel loop accumulates into a place that is in no reduction clause",
    explanation: "\
As written, the iterations would race. accport infers the reduction, so the result is serial C's but for the rounding of
floating-point sums. Other compilers may give a wrong answer.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    total += v[i] * v[i];
```

Add `reduction(+:total)` to the directive. OpenACC has no clause for the position of a maximum or a minimum; accport keeps
it in step, but portable code finds it in a second loop.",
};

pub static NOT_A_REDUCTION: Code = Code {
    name: "not-a-reduction",
    summary: "A variable in a reduction clause is not reduced as the clause says",
    explanation: "\
A reduction combines what all iterations add. This variable starts afresh in each, so accport makes it private, and the
result is serial C's. Likewise, if the loop uses another operator than the clause, accport takes the loop's.

```c
#pragma acc parallel loop reduction(+:sum)
for (int i = 0; i < n; i++) {
    sum = 0;
    for (int j = 0; j < m; j++)
        sum += a[i][j];
    total[i] = sum;
}
```

Write `private(sum)` on the outer loop, and put `reduction(+:sum)` on the inner one.",
};

pub static MISSING_PRIVATE: Code = Code {
    name: "missing-private",
    summary: "Iterations share a scratch array that is in no private clause",
    explanation: "\
Every iteration fills the array before it reads it, and nothing uses it afterwards. As written they would overwrite each
other's values, so accport gives each its own copy.

```c
double d[3];
#pragma acc parallel loop
for (int i = 0; i < n; i++) {
    for (int k = 0; k < 3; k++)
        d[k] = p[i][k] - centre[k];
    r2[i] = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}
```

Add `private(d)` to the directive, or declare the array inside the loop.",
};

pub static MISSING_ATOMIC: Code = Code {
    name: "missing-atomic",
    summary: "Iterations may update one element at once",
    explanation: "\
Updates that reach one element at the same time lose each other's share, so accport makes them atomic. A floating-point
result may then differ in its last digits from run to run.

```c
#pragma acc parallel loop
for (int p = 0; p < particles; p++)
    load[cell[p]] += mass[p];
```

Put `#pragma acc atomic update` before the statement. If no two iterations reach one element, mark the loop
`independent`, and the update stays a plain one.",
};

pub static CARRIED_INDUCTION: Code = Code {
    name: "carried-induction",
    summary: "A parallel loop advances a variable from one iteration to the next",
    explanation: "\
OpenACC gives no meaning to this. The variable moves by a fixed amount, so accport computes it from the loop's counter and
the result is serial C's.

```c
#pragma acc parallel loop
for (int r = 0; r < rows; r++) {
    first[r] = *row;
    row += pitch;
}
```

Compute it in the body, as in `first[r] = image[r * pitch];`.",
};

pub static LOST_RESULT: Code = Code {
    name: "lost-result",
    summary: "A region assigns a scalar that is not copied back",
    explanation: "\
In `parallel` and `serial`, a scalar that is in no clause is `firstprivate`. The region works on a copy, and the host keeps
the old value.

```c
int found = 0;
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    if (v[i] == key)
        found = 1;
printf(\"%d\\n\", found);
```

Add `copy(found)` to the directive.",
};

pub static GANG_DEPENDENCE: Code = Code {
    name: "gang-dependence",
    summary: "Gangs read what other gangs write in the same parallel region",
    explanation: "\
Gangs do not wait for each other at the end of a loop, so OpenACC lets the second loop start before the first has finished.
accport runs each loop nest as a kernel of its own, and the result is serial C's.

```c
#pragma acc parallel
{
#pragma acc loop
    for (int i = 0; i < n; i++)
        a[i] = i;
#pragma acc loop
    for (int i = 1; i < n; i++)
        b[i] = a[i] - a[i - 1];
}
```

Make each loop a `parallel loop` of its own, or use `kernels`.",
};

pub static TRIANGULAR_COLLAPSE: Code = Code {
    name: "triangular-collapse",
    summary: "The range of a collapsed loop depends on another's counter",
    explanation: "\
OpenACC requires the loops under `collapse` or `tile` to have ranges that do not depend on each other. accport runs such a
nest correctly; other compilers may refuse it or skip iterations.

```c
#pragma acc parallel loop collapse(2)
for (int row = 0; row < n; row++)
    for (int col = 0; col <= row; col++)
        table[row][col] = 0;
```

Remove `collapse(2)` and put `#pragma acc loop` on the inner loop.",
};

pub static LOAD_IMBALANCE: Code = Code {
    name: "load-imbalance",
    summary: "The iterations of a parallel loop have unequal amounts of work",
    explanation: "\
The inner loop's length follows the outer counter, so the longest iterations do about twice the average work.

```c
#pragma acc parallel loop
for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
        out[i] += signal[j] * tap[i - j];
```

This costs little when there are many more iterations than the device runs at once. Otherwise let one iteration do both
row `i` and row `n - 1 - i`.",
};
