/* What a nest sets up before its inner loop must reach that loop, however the loop is shared out. */
#include <stdio.h>

enum { ROWS = 300, COLS = 70 };
static int table[ROWS][COLS], scale[COLS], total[COLS], bins[64];

static void show(const int *values, int count)
{
    long digest = 0;
    for (int k = 0; k < count; k++)
        digest += (k + 1L) * values[k];
    printf("%ld\n", digest);
}

void stored_then_loaded(void)
{
#pragma acc parallel loop
    for (int c = 0; c < COLS; c++) {
        scale[c] += 2;
        int factor = scale[c], sum = 0;
        for (int r = 0; r < ROWS; r++)
            sum += factor * table[r][c];
        total[c] = sum;
    }
    show(total, COLS);
}

void chained_assignment(void)
{
#pragma acc parallel loop
    for (int c = 0; c < COLS; c++) {
        int factor, sum;
        sum = factor = scale[c];
        for (int r = 0; r < ROWS; r++)
            sum += factor * table[r][c];
        total[c] = sum;
    }
    show(total, COLS);
}

void not_from_zero(void)
{
#pragma acc parallel loop
    for (int r = 0; r < COLS; r++) {
        int stepped = 0, copy = ++stepped, pointed, *pointer = &pointed, flag = r;
        pointed = 0;
        *pointer = 4;
#pragma acc loop reduction(+:stepped, pointed)
        for (int c = 0; c < COLS; c++) {
            stepped += table[r][c];
            pointed -= c;
        }
        for (int c = 0; c < COLS; c++)
            if (table[r][c] > 100)
                flag = flag && c;
        total[r] = stepped * copy + 3 * pointed + 1000 * flag;
    }
    show(total, COLS);
}

void moved_pointer(int *bin, int n)
{
#pragma acc data copy(bin[0:64])
    {
        bin += 32;
#pragma acc parallel loop
        for (int i = 0; i < n; i++) {
#pragma acc atomic update
            bin[i % 64 - 32]++;
        }
        bin -= 32;
    }
    show(bin, 64);
}

int main(void)
{
    for (int r = 0; r < ROWS; r++)
        for (int c = 0; c < COLS; c++)
            table[r][c] = (r + 3 * c) % 7;
    stored_then_loaded();
    chained_assignment();
    not_from_zero();
    moved_pointer(bins, 20000);
    return 0;
}

// kernel: a work-item per c
// kernel: a work-item per c and slice of r
// kernel: a work-item per c combines the slices
// kernel: a work-group per r; the sum over c is a group reduction
// kernel: a work-item per i
