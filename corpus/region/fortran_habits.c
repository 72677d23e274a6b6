/* C as it comes from Fortran: every temporary is declared at the top, updates are written out in full, components have
   literal subscripts, and helpers are plain `inline`. */
// flags: -O0
// expect: 50 load
// expect: 54 field
#include <stdio.h>

#define N 24
#define ROWS 40

static double field[3][N + 1][N + 1], entries[ROWS * ROWS], sums[ROWS];
static double place[ROWS * ROWS][3], force[ROWS * ROWS][3], image[512][256];
static int starts[ROWS + 1], load[5], diagonal[N];

#pragma acc routine seq
inline double weight(int k) { return 1.0 / (1 << k % 4); }

int main(void)
{
    int i, j, k, first, last;
    double sum;
    for (i = 0; i < ROWS; i++)
        starts[i + 1] = starts[i] + i;
    for (i = 0; i < N; i++)
        diagonal[i] = N - i;

#pragma acc kernels
    for (j = 0; j <= N; j++)
        for (i = 0; i <= N; i++) {
            field[0][j][i] = i + 2 * j;
            field[1][i][j] = i - j;
            field[2][j][i] = field[0][j][i] * field[1][i][j];
        }
#pragma acc parallel loop
    for (k = 0; k < ROWS * ROWS; k++)
        entries[k] = place[k][2] = k * weight(k);

#pragma acc parallel loop gang
    for (j = 0; j < ROWS; j++) {
        first = starts[j];
        last = starts[j + 1];
        sum = 0;
#pragma acc loop vector reduction(+:sum)
        for (k = first; k < last; k++)
            sum = sum + entries[k];
        sums[j] = sum;
    }

#pragma acc parallel loop
    for (j = 0; j < ROWS; j++)
        load[starts[j] % 5] = load[starts[j] % 5] + j - 1;

    /* One wavefront of a sweep. */
#pragma acc parallel loop
    for (k = 0; k < N; k++) {
        i = diagonal[k];
        j = N + 1 - i;
        field[2][j][i] = field[2][j][i] - 0.5 * (field[2][j - 1][i] + field[2][j][i - 1]);
    }

    /* Each atom of a cell meets those of the next. */
#pragma acc parallel loop
    for (k = 0; k < ROWS - 1; k++) {
        first = starts[k + 1];
        last = starts[k + 2];
        for (i = starts[k]; i < first; i++)
            for (j = first; j < last; j++)
                force[i][0] += place[j][0] + place[j][2] + k;
    }
#pragma acc kernels
    for (k = 0; k < 512; k++)
        for (j = 0; j < 256; j++) {
            sum = 0;
            for (i = 0; i < N; i++)
                sum += entries[(i * j + k) % ROWS];
            image[k][j] = sum;
        }
    printf("%.2f %.3f\n", force[100][0], image[500][77]);

    for (sum = 0, j = 0; j <= N; j++)
        for (i = 0; i <= N; i++)
            sum += (i + 1) * field[2][j][i] + j * field[1][j][i];
    printf("%.2f %.3f %.3f %d %d %d\n", sum, sums[7], sums[ROWS - 1], load[0], load[1], load[3]);
    return 0;
}

// kernel: a work-item per (j, i), lanes on i
// kernel: a work-item per k
// kernel: a work-group per j; the sum over k is a group reduction
// kernel: a work-item per j
// kernel: a work-item per k
// kernel: a work-group per k, lanes on i
// kernel: a work-item per (k, j), lanes on j
