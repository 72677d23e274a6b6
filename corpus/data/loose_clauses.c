/* Clauses as people write them: old spellings, `a[n]`, bare pointers, array parameters and rows that are not there
   yet (warnings allowed). */
// expect: 23 rows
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

static int **jagged(void)
{
    int **rows = malloc(ROWS * sizeof *rows);
    if (!rows)
        exit(1);
#pragma acc enter data create(rows[0:ROWS][0:1])
    for (int r = 0; r < ROWS; r++) {
        rows[r] = malloc((r + 1) * sizeof **rows);
#pragma acc enter data create(rows[r:1][0:r + 1])
    }
#pragma acc parallel loop present(rows)
    for (int r = 0; r < ROWS; r++)
        rows[r][r] = r * r;
#pragma acc update self(rows[3:1][0:4])
    return rows;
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
    printf("%d\n", jagged()[3][3]);
    free(factor);
    free(twice);
    return 0;
}

// kernel: a work-item per (r, c), lanes on c
// kernel: a work-item per r
// kernel: a work-item per c
