/* The mean and the spread of each of a few long columns. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int rows = SIZE(300007, 4001), cols = 301;
    double *restrict table = NEW(double, rows * cols), *restrict spread = NEW(double, cols);
    for (int k = 0; k < rows * cols; k++)
        table[k] = noise(k);
#pragma acc data copyin(table[0:rows * cols]) copyout(spread[0:cols])
    while (timing()) {
#pragma acc parallel loop
        for (int c = 0; c < cols; c++) {
            double sum = 0, squares = 0;
#pragma acc loop reduction(+:sum, squares)
            for (int r = 0; r < rows; r++) {
                sum += table[r * cols + c];
                squares += table[r * cols + c] * table[r * cols + c];
            }
            spread[c] = sqrt(squares / rows - sum / rows * sum / rows);
        }
    }
    CHECK(spread, cols);
}
