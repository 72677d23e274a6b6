/* Perfect nests of two to five loops. The lanes go on the contiguous index, whichever loop that is. */
#include <stdio.h>
#include <stdlib.h>

static long digest(const int *v, long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        sum += v[i] * (i % 13 + 1);
    return sum;
}

int main(void)
{
    int nx = 37, ny = 70001, nz = 5, i, j, k;
    int *v = calloc((size_t)nx * ny, sizeof *v);
    static int box[3][4][5][6][19];

    /* More rows than a dispatch has work-groups along an axis. */
#pragma acc parallel loop
    for (j = 0; j < ny; j++)
#pragma acc loop
        for (i = 0; i < nx; i++)
            v[j * nx + i] = i ^ j;
    printf("%ld\n", digest(v, (long)nx * ny));

    ny = 23;
#pragma acc parallel loop collapse(3)
    for (i = 0; i < nx; i++)
        for (j = ny - 1; j >= 0; j--)
            for (k = 0; k < nz; k++)
                v[(k * ny + j) * nx + i] = i + 100 * j - k;
    printf("%ld\n", digest(v, nx * ny * nz));

#pragma acc parallel loop collapse(5)
    for (int a = 0; a < 3; a++)
        for (int b = 1; b < 4; b++)
            for (int c = 0; c < 5; c += 2)
                for (int d = 0; d < 6; d++)
                    for (int e = 0; e < 19; e++)
                        box[a][b][c][d][e] = a + 3 * b + 5 * c + 7 * d + e;
    printf("%ld\n", digest(&box[0][0][0][0][0], 3 * 4 * 5 * 6 * 19));

    /* Each work-item repeats the cheap statements between the loops. */
#pragma acc parallel loop copy(v[0:nx * nx])
    for (j = 0; j < nx; j++) {
        if (j % 7 == 3)
            continue;
        int *row = v + j * nx;
#pragma acc loop
        for (i = 0; i <= j; i++)
            row[i] = -i;
    }
    printf("%ld\n", digest(v, nx * nx));
    free(v);
    return 0;
}

// kernel: a work-item per (j, i), lanes on i
// kernel: a work-item per (i, j, k), lanes on i
// kernel: a work-item per (a, b, c, d, e), lanes on e
// kernel: a work-item per (j, i), lanes on i
