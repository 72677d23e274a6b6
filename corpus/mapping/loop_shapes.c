/* Every stride, direction and counter type, with empty loops and loops at the ends of their types. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#define N 1000

static long digest(int *v)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += (long)v[i] * (i + 1);
    memset(v, 0, N * sizeof *v);
    return sum;
}

int main(int argc, char **argv)
{
    static int v[N];
    int none = argc - 4, step = argc + 6;
    size_t length = N - argc;
    (void)argv;
#pragma acc parallel loop
    for (int i = 0; i < none; i++)
        v[i] = 1;
#pragma acc parallel loop
    for (int i = N - 1; i >= 3; i -= step)
        v[i] += i;
    printf("%ld\n", digest(v));
#pragma acc parallel loop
    for (int i = -500; i <= 499; i++)
        v[i + 500] = i * 2654435761u >> 20;
    printf("%ld\n", digest(v));
#pragma acc parallel loop
    for (unsigned char c = 5; c < 250; c += 2)
        v[c] = c;
    printf("%ld\n", digest(v));
#pragma acc parallel loop
    for (int i = INT_MAX - 700; i < INT_MAX; i++)
        v[INT_MAX - i] = i % 1000;
    printf("%ld\n", digest(v));
#pragma acc parallel loop
    for (unsigned u = UINT_MAX; u > UINT_MAX - 900; u--)
        v[UINT_MAX - u] = u % 77;
    printf("%ld\n", digest(v));
#pragma acc parallel loop
    for (int i = 0; length > i; ++i)
        v[i] = sizeof i + i;
    printf("%ld\n", digest(v));
#pragma acc parallel loop
    for (long k = 5000000000; k != 5000000000 + 600; k++)
        v[k - 5000000000] = k % 1001;
    printf("%ld\n", digest(v));

    long count = 0;
#pragma acc parallel loop reduction(+:count)
    for (int i = 0; i < 1e3 + 0.5; i++)
        count += i;
#pragma acc parallel loop reduction(+:count)
    for (int i = none; i > 0; i--)
        count += 1000;
    printf("%ld\n", count);
    return 0;
}

// kernel: a work-item per i
// kernel: a work-item per i
// kernel: a work-item per i
// kernel: a work-item per c
// kernel: a work-item per i
// kernel: a work-item per u
// kernel: a work-item per i
// kernel: a work-item per k
// kernel: a work-item per i; count is reduced across the grid
// kernel: a work-item per i; count is reduced across the grid
