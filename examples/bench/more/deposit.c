/* Weights of particles are added to a small grid. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int n = SIZE(60000011, 500009), cells = 1000;
    float *restrict position = NEW(float, n);
    double *restrict density = NEW(double, cells);
    for (int i = 0; i < n; i++)
        position[i] = 0.99 * noise(i) * noise(i + n);
#pragma acc data copyin(position[0:n]) copy(density[0:cells])
    while (timing()) {
#pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            int cell = position[i] * cells;
#pragma acc atomic update
            density[cell] += position[i];
        }
    }
    CHECK(density, cells);
}
