/* 8- and 16-bit elements move a word at a time, from any byte, and no store touches its neighbours. */
#include <stdio.h>
#include <stdlib.h>
#define ROWS 7

static unsigned long digest(const unsigned char *v, int n)
{
    unsigned long sum = 0;
    for (int i = 0; i < n; i++)
        sum = sum * 31 + v[i];
    return sum;
}

void blend(int cols, int pitch, const unsigned char *image, const signed char *delta, unsigned char *out)
{
#pragma acc parallel loop collapse(2) copyin(image[0:ROWS * pitch], delta[0:cols]) copy(out[0:ROWS * pitch])
    for (int r = 0; r < ROWS; r++)
        for (int c = 1; c < cols; c++) {
            int value = (image[r * pitch + c - 1] + image[r * pitch + c]) / 2 + delta[c];
            out[r * pitch + c] = value < 0 ? c : value;
        }
}

void center(int cols, short *samples)
{
#pragma acc parallel loop copy(samples[0:ROWS * cols])
    for (int r = 0; r < ROWS; r++) {
        short *row = samples + r * cols;
        int sum = 0;
#pragma acc loop reduction(+:sum)
        for (int c = 0; c < cols; c++)
            sum += row[c];
#pragma acc loop
        for (int c = 0; c < cols; c++)
            row[c] -= sum / cols;
    }
}

int main(void)
{
    enum { SIZE = ROWS * 4200 };
    static unsigned char image[SIZE], out[SIZE];
    static short samples[SIZE];
    for (int k = 0; k < SIZE; k++)
        samples[k] = (image[k] = k * k / 5) * 101 - 9000;
    for (int cols = 1; cols < 4200; cols = cols * 4 + 5) {
        blend(cols, cols + 2, image, (signed char *)image + 3, out);
        center(cols, samples + 1);
        printf("%lu %lu\n", digest(out, SIZE), digest((unsigned char *)samples, sizeof samples));
    }
    return 0;
}

// kernel: a work-item per (r, c), lanes on c
// kernel: a work-group per r, lanes on c; the sum over c is a group reduction
