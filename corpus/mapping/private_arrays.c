/* Private and firstprivate data of every size: variables, fixed arrays, sections and variable-length arrays. */
#include <stdio.h>
#include <stdlib.h>
#define N 70

int main(int argc, char **argv)
{
    int m = 8 + argc, out[N], small[5], seed[4] = {3, 1, 4, 1}, bias = 10, spare = 77;
    int *work = calloc(m, sizeof *work), *weights = malloc(m * sizeof *weights);
    (void)argv;
    for (int k = 0; k < m; k++)
        weights[k] = k * k;

#pragma acc parallel loop private(small, work[0:m]) firstprivate(weights[2:m - 2], bias) copyout(out)
    for (int i = 0; i < N; i++) {
        int tall[6000], sized[m];
        for (int k = 0; k < 6000; k++)
            tall[k] = i + k;
        for (int k = 0; k < m; k++)
            sized[k] = work[k] = tall[k * 600];
        for (int k = 0; k < 5; k++)
            small[k] = work[m - 1 - k] + sized[k] * weights[k + 2];
        out[i] = small[i % 5] + bias;
    }
    printf("%d %d %d\n", out[0], out[33], out[N - 1]);

#pragma acc parallel firstprivate(seed) copyout(out)
    {
#pragma acc loop gang private(spare)
        for (int i = 0; i < N; i++) {
            spare = seed[1];
            seed[0] = i;
            out[i] = seed[0] * seed[2] + spare;
        }
    }
    printf("%d %d\n", out[1], out[N - 1]);

    /* Only the clause and the declaration mention these lengths. */
    int width = m - 2, window[width];
#pragma acc parallel loop private(window, work[0:m]) copyout(out)
    for (int i = 0; i < N; i++) {
        window[i % 3] = work[i % 5] = i;
        out[i] = window[i % 3] + 2 * work[i % 5];
    }
    printf("%d\n", out[N - 1]);
    free(work);
    free(weights);
    return 0;
}

// kernel: a work-item per i
// kernel: a work-item per i
// kernel: a work-item per i
