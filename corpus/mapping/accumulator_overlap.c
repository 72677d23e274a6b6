/* A sequential sum becomes a group reduction only when the launch finds that it does not read its own result. */
#include <stdio.h>
#define COLS 300

void add_rows(int rows, int cols, int pitch, const long *table, long *total)
{
#pragma acc parallel loop
    for (int r = 0; r < rows; r++) {
#pragma acc loop seq
        for (int c = 0; c < cols; c++)
            total[r * pitch] += table[r * cols + c];
    }
}

int main(void)
{
    static long table[4 * COLS], total[4];
    for (int k = 0; k < 4 * COLS; k++)
        table[k] = k % 9;
    add_rows(4, COLS, 1, table, total);
    printf("%ld %ld\n", total[0], total[3]);
    add_rows(4, COLS, COLS, table, table + 100);
    printf("%ld %ld\n", table[100], table[3 * COLS + 100]);
    return 0;
}

// kernel: a work-group per r and slice of c
// kernel: a work-item per r combines the slices
// kernel: a work-group per r; the sum over c is a group reduction
