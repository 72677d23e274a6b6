/* Imperfect nests: statements that run once, broadcasts, and barriers in uniform loops and branches. */
#include <stdio.h>
#include <stdlib.h>
#define ROWS 19

static long digest(const int *v, int n)
{
    long sum = 0;
    for (int i = 0; i < n; i++)
        sum += v[i] * (i % 11 + 1L);
    return sum;
}

static void run(int cols)
{
    int *a = malloc(ROWS * cols * sizeof *a), *b = calloc(ROWS * cols, sizeof *b), rounds[ROWS] = {0};
    long total = 5;
    for (int k = 0; k < ROWS * cols; k++)
        a[k] = k * 7 % 31;

    /* Each sweep reads what other lanes wrote in the one before. */
#pragma acc parallel loop gang copy(a[0:ROWS * cols], b[0:ROWS * cols]) reduction(+:total)
    for (int r = 0; r < ROWS; r++) {
        int *x = a + r * cols, *y = b + r * cols;
        for (int sweep = 0; sweep < 2 + r % 4; sweep++) {
#pragma acc loop vector
            for (int c = 0; c < cols; c++)
                y[c] = x[cols - 1 - c] + x[(c + 1) % cols];
            if (rounds[r]++ == 1)
                continue;
            int top = -1, sum = sweep;
#pragma acc loop vector reduction(max:top) reduction(+:sum)
            for (int c = 0; c < cols; c++) {
                x[c] = y[c * 3 % cols] % 101;
                top = x[c] > top ? x[c] : top;
                sum += x[c];
            }
            total += top + sum;
            if (sum % 5 == 0)
                break;
            x[0] = top;
        }
    }
    printf("%ld %ld %ld %ld\n", digest(a, ROWS * cols), digest(b, ROWS * cols), digest(rounds, ROWS), total);

    /* Any lane may raise a flag that all of them then read. */
#pragma acc parallel loop copy(a[0:ROWS * cols])
    for (int r = 0; r < ROWS; r++) {
        int mark = -1;
#pragma acc loop
        for (int c = 0; c < cols; c++)
            if (a[r * cols + c] == 3 * r)
                mark = 40;
#pragma acc loop
        for (int c = 0; c < cols; c++)
            a[r * cols + c] += mark;
    }

    /* An empty row's sum must not be stored: the next row adds to the same element. */
    int pairs[ROWS] = {0};
#pragma acc parallel loop copyin(a[0:ROWS * cols])
    for (int r = 0; r < ROWS; r++)
#pragma acc loop seq
        for (int c = 0; c < r % 2 * cols; c++)
            pairs[r / 2] += a[r * cols + c];
    printf("%ld\n", digest(pairs, ROWS));

    /* The leader's store must not overtake the lanes' reads of the same element. */
    int pivot;
#pragma acc parallel loop copy(a[0:ROWS * cols])
    for (int r = 0; r < ROWS; r++) {
        pivot = a[r * cols];
        a[r * cols] = r;
#pragma acc loop
        for (int c = 1; c < cols; c++)
            a[r * cols + c] -= pivot + a[r * cols];
    }
    printf("%ld\n", digest(a, ROWS * cols));
    free(a);
    free(b);
}

int main(void)
{
    static int cube[6][9][40], sums[6];
    run(1);
    run(13);
    run(200);
    run(5003);
#pragma acc parallel loop gang
    for (int p = 0; p < 6; p++) {
        int sum = 0;
#pragma acc loop worker reduction(+:sum)
        for (int q = 0; q < 9; q++)
#pragma acc loop vector reduction(+:sum)
            for (int r = 0; r < 40; r++) {
                cube[p][q][r] = p + q * r;
                sum += cube[p][q][r];
            }
        sums[p] = sum + cube[p][8][39];
    }
    printf("%ld\n", digest(sums, 6));
    return 0;
}

// kernel: a work-group per r, lanes on c; the maximum over c is a group reduction; the sum over c is a group reduction; total is reduced across the grid
// kernel: a work-group per r, lanes on c; mark is set by a group vote
// kernel: a work-group per r and slice of c
// kernel: a work-item per r combines the slices
// kernel: a work-group per r; the sum over c is a group reduction
// kernel: a work-group per r, lanes on c
// kernel: a work-group per p; the sum over (q, r) is a group reduction
