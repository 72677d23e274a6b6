/* A ported file shares functions, variables and headers with one that stays C and one that has no directives. */
// files: parts/plain.c parts/classes.c
#include <stdio.h>

#include "parts/classes.h"
#include "parts/plain.h"

const int scale = 3;
double gamma = 0.5;
int offset(void), unused_count;

int fill(int n, int *restrict values)
{
#pragma acc parallel loop copyout(values[0:n])
    for (int i = 0; i < n; i++)
        values[i] = i * scale;
    return n;
}

int new(int x) { return x + 1; }

int main(void)
{
    struct problem problem = {.class = 'S'};
    extern double doubled(double);
    double sum = sum_of_filled(4);
    printf("%g %d %d %d %g\n", sum, calls, size_of(&problem), offset(), doubled(2));
    return 0;
}

// kernel: a work-item per i
