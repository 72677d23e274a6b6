/* Complex numbers, and long double in the layout of the host. */
// warnings allowed
#include <complex.h>
#include <math.h>
#include <stdio.h>

#define N 70

int main(void)
{
    double _Complex z[N], sum = 1 + 2 * I;
    float _Complex turn = 1;
    long double wide[N], total = 10, step = 0.5L;
    long double _Complex both = 3;
    for (int i = 0; i < N; i++) {
        z[i] = i + (i % 7 - 3) * I;
        wide[i] = i - 20;
    }
#pragma acc parallel loop reduction(+:sum, total, both) reduction(*:turn)
    for (int i = 0; i < N; i++) {
        z[i] = z[i] * conj(z[i]) / (2 + I) + csqrt(z[i]) + cabs(z[i]);
        sum += z[i];
        turn *= I;
        wide[i] = fabsl(wide[i]) * step + 1;
        total += wide[i];
        both += wide[i] * I;
    }
    printf("%.4f %.4f %.1f %.2Lf %.2Lf %.2Lf\n", creal(sum), cimag(sum), crealf(turn), wide[3], total, cimagl(both));
    return 0;
}

// kernel: a work-item per i; sum, turn, total and both are reduced across the grid
