/* The norms of six very long rows. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int rows = 6, cols = SIZE(16000057, 100003);
    double *restrict table = NEW(double, rows * cols), norm[6];
    for (int k = 0; k < rows * cols; k++)
        table[k] = noise(k);
#pragma acc data copyin(table[0:rows * cols]) copyout(norm)
    while (timing()) {
#pragma acc parallel loop gang
        for (int r = 0; r < rows; r++) {
            double sum = 0;
#pragma acc loop vector reduction(+:sum)
            for (int c = 0; c < cols; c++)
                sum += table[r * cols + c] * table[r * cols + c];
            norm[r] = sqrt(sum);
        }
    }
    CHECK(norm, rows);
}
