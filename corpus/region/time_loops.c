/* Control flow around the nests of one region runs on the host, and fetches what its tests need. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define N 301

int main(void)
{
    double *u = calloc(N, sizeof *u), *v = calloc(N, sizeof *v);
    int t = -5, history[8] = {0};
    u[N / 2] = 4096;

#pragma acc parallel copy(u[0:N], v[0:N])
    {
        double *from = u, *to = v;
        for (int step = 0; step < 4; step++) {
#pragma acc loop
            for (int i = 1; i < N - 1; i++)
                to[i] = 0.5 * (from[i - 1] + from[i + 1]);
            double *spare = from;
            from = to;
            to = spare;
        }
    }
    printf("%.1f %.1f\n", u[N / 2], v[N / 2 + 1]);

    double peak = 1e9;
#pragma acc kernels copy(u[0:N])
    {
        t = 0;
        while (peak > 100) {
            peak = 0;
            for (int i = 0; i < N; i++)
                peak = fmax(peak, u[i]);
            history[t++] = peak;
            if (t == 7)
                break;
            const double scale = u[N / 2] > 500 ? 0.5 : 0.25;
            for (int i = 0; i < N; i++)
                u[i] *= scale;
        }
        if (history[1] > 700)
            for (int i = 0; i < N; i++)
                u[i] += t;
    }
    printf("%d %.1f %d %d %.1f\n", t, peak, history[0], history[2], u[0]);
    free(u);
    free(v);
    return 0;
}

// kernel: a work-item per i
// kernel: one work-item
// kernel: one work-item
// kernel: one work-item
// kernel: a work-item per i; peak is reduced across the grid
// kernel: one work-item
// kernel: a work-item per i
// kernel: a work-item per i
