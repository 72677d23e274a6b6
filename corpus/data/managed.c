// A program for unified memory: no useful clauses, subscripts of any kind, and pointers within pointers.
// flags: --managed
// kernel: a work-item per i
// kernel: a work-item per i; total is reduced across the grid
#include <stdio.h>
#include <stdlib.h>

#define N 100

typedef struct node { int value; struct node *next; } node;
typedef struct { int n; double **rows; node *lists[N]; } model;

static void gather(int n, float *to, const float *from, const int *order) {
    #pragma acc parallel loop independent present(to, from, order) async
    for (int i = 0; i < n; i++)
        to[order[i]] += from[order[n - 1 - i] / 2];
    #pragma acc wait
}

int main(void) {
    float *a = calloc(N, sizeof *a), *b = malloc(sizeof *b);
    int *order = malloc(N * sizeof *order);
    model m = {N, malloc(N * sizeof *m.rows), {0}};
    b = realloc(b, 2 * N * sizeof *b);
    #pragma acc enter data create(a[0:N / 2])
    for (int i = 0; i < N; i++) {
        order[i] = i * 7 % N;
        b[i] = b[N + i] = i;
        m.rows[i] = calloc(i + 1, sizeof(double));
        for (int k = 0; k < i % 4; k++) {
            node *next = malloc(sizeof *next);
            *next = (node){i + k, m.lists[i]};
            m.lists[i] = next;
        }
    }
    gather(N, a, b + N, order);
    a[3] += 1000;
    #pragma acc update self(a[0:N / 2])

    double total = 0;
    #pragma acc data copyin(a[0:N])
    for (int step = 0; step < 2; step++) {
        #pragma acc parallel loop reduction(+:total)
        for (int i = 0; i < m.n; i++) {
            for (const node *at = m.lists[i]; at; at = at->next)
                m.rows[i][i] += at->value + a[i];
            total += m.rows[i][i];
        }
        m.rows[3][3] *= 2;
    }
    printf("%g %g %g %g\n", a[3], a[N - 1], m.rows[3][3], total);
    free(a);
}
