/* Clauses as people write them: old spellings, `a[n]`, bare pointers and array parameters (warnings allowed). */
#include <stdio.h>
#include <stdlib.h>
#define ROWS 6
#define COLS 50

static void scale(double grid[ROWS][COLS], double *factor)
{
#pragma acc parallel loop gang(32) vector(16) pcopy(grid) present(factor)
    for (int r = 0; r < ROWS; r++)
#pragma acc loop gang(16) vector(32)
        for (int c = 0; c < COLS; c++)
            grid[r][c] *= factor[c];
}

int main(void)
{
    int n = COLS;
    double grid[ROWS][COLS], *factor = malloc(n * sizeof *factor), *twice = malloc(n * sizeof *twice);
    for (int k = 0; k < ROWS * COLS; k++)
        grid[k / COLS][k % COLS] = factor[k % COLS] = k % COLS + 1;
#pragma acc enter data present_or_copyin(factor[:n])
    scale(grid, factor);
#pragma acc kernels loop independent copyin(factor[0:n]) copy(factor[0:n]) copyout(twice[n])
    for (int c = 0; c < n; c++)
        twice[c] = factor[c] *= 2;
#pragma acc update host(factor[1:2])
#pragma acc exit data delete(factor)
    printf("%.0f %.0f %.0f\n", grid[ROWS - 1][COLS - 1], twice[n - 1], factor[2]);
    free(factor);
    free(twice);
    return 0;
}
