/* Counters at the limits of their types, and uses that would change if an int counter became a long. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    long sum = 0, far = LONG_MAX - 5;
    unsigned mixed[9], salt = 4000000000u;
    int sizes[9];
#pragma acc parallel loop reduction(+:sum)
    for (int i = INT_MAX - 700; i < INT_MAX; i++)
        sum += i;
#pragma acc parallel loop reduction(+:sum)
    for (long i = far; i < LONG_MAX; i++)
        sum += i % 10;
#pragma acc parallel loop
    for (int i = -4; i < 5; i++) {
        mixed[i + 4] = (i + salt) / 3 + abs(i) + (i < salt);
        sizes[i + 4] = sizeof i + sizeof mixed / sizeof *mixed;
    }
    printf("%ld %u %u %d\n", sum, mixed[0], mixed[8], sizes[3]);
    return 0;
}

// kernel: a work-item per i; sum is reduced across the grid
// kernel: a work-item per i; sum is reduced across the grid
// kernel: a work-item per i
