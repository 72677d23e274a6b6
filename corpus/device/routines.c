/* Functions that kernels call: globals, a hidden global, math, atomics, variable-length rows, a late definition. */
#include <math.h>
#include <stdio.h>

static const double weights[3] = {0.25, 0.5, 0.25};
static double gain = 2;
static int calls;
#pragma acc declare copyin(gain, calls)

#pragma acc routine seq
static double late(int m, double rows[][m], int i);

#pragma acc routine seq
static double length(float x, int y)
{
    return 2 * sqrt(x * x + pow(y, 2)) * weights[1]; /* shared with the host */
}

#pragma acc routine seq
static double scaled(double x)
{
#pragma acc atomic
    calls++;
    return gain * x;
}

#pragma acc routine seq
static double hiding(double gain)
{
    return scaled(gain) + gain;
}

static void fill(int n, int m, double rows[n][m], double out[n])
{
#pragma acc parallel loop copyin(rows[0:n][0:m]) copyout(out[0:n])
    for (int i = 0; i < n; i++) {
        double gain = length(3, 4);
        out[i] = late(m, rows, i) + hiding(gain) + rows[i][m - 1];
    }
}

static double late(int m, double rows[][m], int i)
{
    double sum = 0;
#pragma acc loop seq
    for (int j = 0; j < m; j++)
        sum += scaled(rows[i][j]) * weights[j % 3];
    return sum;
}

int main(void)
{
    int n = 5, m = 4;
    double rows[n][m], out[n];
    for (int k = 0; k < n * m; k++)
        rows[k / m][k % m] = k;
    fill(n, m, rows, out);
#pragma acc update self(calls)
    printf("%.3f %.3f %d %.1f\n", out[0], out[4], calls, length(6, 8));
    return 0;
}

// kernel: a work-item per i
