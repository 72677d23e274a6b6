/* A seven-point stencil whose directives put the vector on the slowest index. */
#include "../bench.h"

#define AT(x, y, z) (((z) * n + (y)) * n + (x))

int main(int argc, char **argv)
{
    int n = SIZE(401, 51);
    double *restrict u = NEW(double, n * n * n), *restrict v = NEW(double, n * n * n);
    for (int k = 0; k < n * n * n; k++)
        u[k] = noise(k);
#pragma acc data copyin(u[0:n * n * n]) copy(v[0:n * n * n])
    while (timing()) {
#pragma acc parallel loop gang collapse(2)
        for (int x = 1; x < n - 1; x++)
            for (int y = 1; y < n - 1; y++)
#pragma acc loop vector
                for (int z = 1; z < n - 1; z++)
                    v[AT(x, y, z)] = u[AT(x - 1, y, z)] + u[AT(x + 1, y, z)] + u[AT(x, y - 1, z)] + u[AT(x, y + 1, z)]
                                   + u[AT(x, y, z - 1)] + u[AT(x, y, z + 1)] - 5 * u[AT(x, y, z)];
    }
    CHECK(v, n * n * n);
}
