/* A few long columns or rows are cut into slices, and crowded atomics count in local memory while the counters fit there. */
#include <stdio.h>
#include <stdlib.h>

void column_sums(int rows, int cols, const int *restrict table, long *restrict sum, int *restrict top)
{
#pragma acc parallel loop
    for (int c = 0; c < cols; c++) {
        int largest = -1;
        sum[c] = c;
#pragma acc loop seq
        for (int r = 0; r < rows; r++) {
            sum[c] += table[r * cols + c];
            largest = table[r * cols + c] > largest ? table[r * cols + c] : largest;
        }
        top[c] = largest;
    }
}

void row_sums(int rows, int cols, const int *restrict table, long *restrict sum)
{
#pragma acc parallel loop
    for (int r = 0; r < rows; r++) {
        long total = -r;
#pragma acc loop reduction(+:total)
        for (int c = r; c < cols; c++)
            total += table[r * 7 + c];
        sum[r] = 2 * total;
    }
}

void histogram(int n, int bins, const int *sample, int *count, float *weight)
{
#pragma acc parallel loop copyin(sample[0:n]) copy(count[0:bins])
    for (int i = n - 1; i >= 0; i--) {
#pragma acc atomic update
        count[sample[i] % bins]++;
    }
#pragma acc parallel loop copyin(sample[0:n]) copy(weight[:7])
    for (int i = 0; i < n; i++)
        if (sample[i] % 3) {
#pragma acc atomic update
            weight[sample[i] % 7] -= 0.5f;
        }
}

int main(void)
{
    enum { ROWS = 1501, COLS = 71 };
    static int table[ROWS * COLS], top[COLS], count[9000];
    long sum[COLS];
    float weight[7] = {1};
    for (int k = 0; k < ROWS * COLS; k++)
        table[k] = k * 7919L % 10007;
    for (int rows = 10; rows <= ROWS; rows += ROWS - 10) {
        column_sums(rows, COLS, table, sum, top);
        printf("%ld %ld %d %d\n", sum[0], sum[COLS - 1], top[1], top[COLS - 1]);
    }
    for (int cols = 50; cols < 100000; cols += 70001) {
        row_sums(3, cols, table, sum);
        printf("%ld %ld\n", sum[0], sum[2]);
    }
    histogram(ROWS * COLS, 100, table, count, weight);
    histogram(ROWS * COLS, 9000, table, count, weight);
    printf("%d %d %d %.1f %.1f\n", count[0], count[99], count[8999], weight[0], weight[6]);
    return 0;
}

// kernel: a work-item per c and slice of r
// kernel: a work-item per c combines the slices
// kernel: a work-item per c
// kernel: a work-group per r and slice of c
// kernel: a work-item per r combines the slices
// kernel: a work-group per r; the sum over c is a group reduction
// kernel: a work-item per i, and each work-group counts into its own count in local memory
// kernel: a work-item per i
// kernel: a work-item per i, and each work-group counts into its own weight in local memory
