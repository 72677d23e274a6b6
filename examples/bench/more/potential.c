/* The energy of all pairs of charges, each pair once. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int n = SIZE(40009, 1501);
    double *restrict x = NEW(double, n), *restrict y = NEW(double, n), *restrict charge = NEW(double, n), energy = 0;
    for (int i = 0; i < n; i++) {
        x[i] = noise(3 * i);
        y[i] = noise(3 * i + 1);
        charge[i] = noise(3 * i + 2);
    }
#pragma acc data copyin(x[0:n], y[0:n], charge[0:n])
    while (timing()) {
        energy = 0;
#pragma acc parallel loop reduction(+:energy)
        for (int i = 0; i < n; i++)
#pragma acc loop reduction(+:energy)
            for (int j = i + 1; j < n; j++) {
                double dx = x[i] - x[j], dy = y[i] - y[j];
                energy += charge[i] * charge[j] / sqrt(dx * dx + dy * dy + 1e-3);
            }
    }
    CHECK(&energy, 1);
}
