/* Shortest paths by a product over (min, +). */
#include "../bench.h"

int main(int argc, char **argv)
{
    int n = SIZE(2503, 203);
    int *restrict a = NEW(int, n * n), *restrict b = NEW(int, n * n);
    for (int k = 0; k < n * n; k++)
        a[k] = 10000 * noise(k);
#pragma acc data copyin(a[0:n * n]) copyout(b[0:n * n])
    while (timing()) {
#pragma acc parallel loop collapse(2)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                int best = a[i * n + j];
                for (int k = 0; k < n; k++)
                    if (a[i * n + k] + a[k * n + j] < best)
                        best = a[i * n + k] + a[k * n + j];
                b[i * n + j] = best;
            }
    }
    CHECK(b, n * n);
}
