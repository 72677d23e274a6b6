/* A single-precision product with the transpose, added into the result, under `kernels`. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int n = SIZE(5003, 257), depth = SIZE(2011, 131);
    float *restrict a = NEW(float, n * depth), *restrict c = NEW(float, n * n);
    for (int k = 0; k < n * depth; k++)
        a[k] = (int)(8 * noise(k));
#pragma acc data copyin(a[0:n * depth]) copy(c[0:n * n])
    while (timing()) {
#pragma acc kernels
#pragma acc loop independent
        for (int i = 0; i < n; i++)
#pragma acc loop independent
            for (int j = 0; j < n; j++)
                for (int k = 0; k < depth; k++)
                    c[i * n + j] += a[i * depth + k] * a[j * depth + k];
    }
    CHECK(c, n * n);
}
