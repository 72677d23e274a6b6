/* What serial C carries through a loop or out of it: inductions, counters, last values and flags. */
/* The pointer advances in a parallel loop (warnings allowed). */
#include <stdio.h>
#define N 517

int main(void)
{
    static int v[N], packed[3 * N], table[9][40];
    int i = -1, j = -1, at = 2, last = -1, untouched = -3, found = 0, *p = v;
#pragma acc kernels
    {
        for (i = 0; i < N; i++) {
            v[i] = i * 37 % 101;
            packed[at] = i;
            at += 2;
        }
        for (i = N - 1; i > 4; i -= 3) {
            if (v[i] == 9)
                last = i;
            if (v[i] > 200)
                untouched = i;
            if (v[i] == 100)
                found = 1;
        }
    }
    printf("%d %d %d %d %d %d\n", i, at, packed[2 * N], last, untouched, found);

#pragma acc kernels
    for (i = 0; i < 9; i++)
        for (j = 3; j < 40; j++)
            table[i][j] = i * j;
    printf("%d %d %d\n", i, j, table[8][39]);

#pragma acc kernels
    for (int a = 0; a < 9; a++)
        for (int b = 0; b < at; b++)
            found = v[3];
    printf("%d\n", found);

#pragma acc parallel loop copy(v)
    for (int k = 0; k < N / 2; k++) {
        *p = -k;
        p += 2;
    }
    printf("%d %d\n", v[2], v[N / 2 * 2 - 2]);
    return 0;
}

// kernel: a work-item per i
// kernel: a work-item per element clears scratch memory
// kernel: a work-item per i
// kernel: one work-group picks the final last
// kernel: one work-group picks the final untouched
// kernel: a work-item per (i, j), lanes on j
// kernel: a work-item per a
// kernel: a work-item per k
