/* Complex numbers, `long double` in memory, and pointers to variable-length arrays. */
// warnings allowed
#include <complex.h>
#include <math.h>
#include <stdio.h>
#define N 67

#pragma acc routine seq
static double complex formula(double complex z, float complex w)
{
    w *= w + 1;
    return z * conj(z - 2 * I) / (w + 3) + cexp(z / 40) - clog(z) + csqrt(-z) + cpow(z, 0.5 - I) + cabs(z) * carg(z)
        + (z == w) + !z;
}

static void scale(int rows, int columns, double table[rows][columns], long double *factors, long double shift)
{
#pragma acc parallel loop copy(table[0:rows][0:columns], factors[0:rows])
    for (int r = 0; r < rows; r++) {
        double(*row)[columns] = table + r;
        for (int c = 0; c < columns; c++)
            (*row)[c] = table[r][c] * factors[r] + sizeof *row + (&(*row)[c] - table[0]);
        factors[r] = shift - factors[r] * r;
    }
}

int main(void)
{
    double complex z[N], got[N], sum = 1, product = 1;
    float complex w[N];
    double table[N][3];
    long double factors[N];
    for (int i = 0; i < N; i++) {
        z[i] = i - 30.5 + (i % 7 - 3) * I;
        w[i] = 0.5f * i - 2 * I;
        factors[i] = i / 4.0L - 3;
        table[i][0] = table[i][1] = table[i][2] = i;
    }
#pragma acc parallel loop copyin(z, w) copyout(got) reduction(+:sum) reduction(*:product)
    for (int i = 0; i < N; i++) {
        got[i] = formula(z[i], w[i]);
        sum += z[i];
        product *= i % 5 ? 1 : 1 + I;
    }
    scale(N, 3, table, factors, 0.5L);
    int wrong = 0;
    long double total = 0;
    for (int i = 0; i < N; i++) {
        wrong += !(cabs(got[i] - formula(z[i], w[i])) <= 1e-12 * cabs(got[i]));
        total += (i + 1) * (table[i][i % 3] + factors[i]);
    }
    printf("%d wrong, sum %g%+gi, product %g%+gi, total %.2Lf\n", wrong, creal(sum), cimag(sum), creal(product) + 0,
        cimag(product), total);
    return 0;
}

// kernel: a work-group per r, lanes on c
// kernel: a work-item per i; sum and product are reduced across the grid
