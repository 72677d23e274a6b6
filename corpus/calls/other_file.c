// Kernels call into another file, which has its own statics and types, and calls back into this one.
// files: parts/physics.c
// kernel: a work-item per i; energy is reduced across the grid
// kernel: a work-item per i
#include <stdio.h>
#include "parts/physics.h"

#define N 200

static int scale = 4;
static double helper(double x) { return square(x) + scale; }
int wrap(int i) { return (i % scale + scale) % scale; }

int main(void) {
    static particle p[N];
    static double rows[N][5];
    const struct field *field = field_new(1.5);
    for (int i = 0; i < N; i++)
        p[i] = (particle){i * 0.37, i % 7 - 3};
    set_drag(0.25);

    double energy = 0;
    #pragma acc parallel loop reduction(+:energy)
    for (int i = 0; i < N; i++) {
        advance(&p[i], field, 0.125);
        energy += helper(p[i].v);
    }
    #pragma acc kernels
    for (int i = 0; i < N; i++)
        fill_row(5, rows[i], i);
    printf("%.6f %.6f %d %d %.3f\n", energy, p[N - 1].x, hits[0], hits[3], rows[N - 1][4]);
}
