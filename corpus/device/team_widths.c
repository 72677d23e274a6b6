/* Reductions, votes, broadcasts and barriers in teams of every width, whose neighbours have other trip counts. */
#include <stdio.h>
#include <stdlib.h>

static unsigned long rows_of(int rows, int width)
{
    double *cells = malloc(sizeof *cells * rows * width);
    long *results = malloc(sizeof *results * rows);
    for (int k = 0; k < rows * width; k++)
        cells[k] = k * 37 % 101;
#pragma acc parallel loop gang copy(cells[0:rows * width]) copyout(results[0:rows])
    for (int r = 0; r < rows; r++) {
        double *row = cells + r * width;
        results[r] = 0;
        for (int pass = 0; pass <= r % 3; pass++) {
            double sum = 0;
            float top = -1;
            long bits = 0;
            unsigned product = 1;
            int all = 1, any = 0;
#pragma acc loop vector reduction(+:sum) reduction(max:top) reduction(^:bits) reduction(*:product) reduction(&&:all) \
    reduction(||:any)
            for (int c = 0; c < width; c++) {
                sum += row[c];
                top = row[c] > top ? row[c] : top;
                bits ^= (long)row[c] << 33;
                product *= 2 * (int)row[c] + 1;
                all = all && row[c] > 2;
                any = any || row[c] == 50;
            }
            double last = row[width - 1];
            results[r] += sum + top + (bits >> 30) + product % 97 + 2 * all + 4 * any;
            row[0] += 1;
#pragma acc loop vector
            for (int c = 1; c < width; c++)
                row[c] = (int)(row[c] + last + row[0]) % 89;
        }
    }
    unsigned long hash = 0;
    for (int r = 0; r < rows; r++)
        hash = (hash * 31 + results[r]) % 1000003;
    free(cells);
    free(results);
    return hash;
}

int main(void)
{
    const int widths[] = {1, 2, 5, 13, 40, 130, 700, 9001};
    for (int k = 0; k < 8; k++)
        printf("%d: %lu %lu\n", widths[k], rows_of(3, widths[k]), rows_of(200000 / (widths[k] + 9), widths[k]));
    return 0;
}

// kernel: a work-group per r, lanes on c; the sum over c is a group reduction; the maximum over c is a group reduction; the mask over c is a group reduction; the product over c is a group reduction; the test over c is a group vote
