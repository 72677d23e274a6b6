/* One of the two accesses runs down columns, whichever loop gets the lanes. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int rows = SIZE(9001, 301), cols = SIZE(11003, 407);
    float *restrict in = NEW(float, rows * cols), *restrict out = NEW(float, rows * cols);
    for (int k = 0; k < rows * cols; k++)
        in[k] = noise(k);
#pragma acc data copyin(in[0:rows * cols]) copyout(out[0:rows * cols])
    while (timing()) {
#pragma acc parallel loop gang
        for (int r = 0; r < rows; r++)
#pragma acc loop vector
            for (int c = 0; c < cols; c++)
                out[c * rows + r] = in[r * cols + c];
    }
    CHECK(out, rows * cols);
}
