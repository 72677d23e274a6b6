void *malloc(unsigned long);
struct Grid { int n; double *old, *next; double *restrict own; };
double table[100];

void unknown(int n, double *a, double *b, double *restrict c, float *f, int *at, struct Grid *g)
{
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) //~ parallel if(apart(b + 1, n, a, n))
            a[i] = b[i + 1];
        for (int i = 0; i < n; i++) //~ parallel
            c[i] = a[i];
        for (int i = 0; i < n; i++) //~ parallel
            f[i] = a[i];
        for (int i = 0; i < n; i++) //~ parallel if(apart(table, 100, a, n))
            table[i] = a[i];
    }
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ parallel if(separately_mapped(b, a))
        a[i] = b[at[i]];
#pragma acc kernels
    for (int i = 0; i < g->n; i++) //~ parallel if(apart(g->old, g->n, g->next, g->n))
        g->next[i] = g->old[i];
#pragma acc kernels
    for (int i = 0; i < g->n; i++) //~ parallel
        g->own[i] = g->old[i];
    double *based = c + 1;
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ parallel if(apart(c, n, based, n))
        based[i] = c[i];
}

static void swapped(int n, double *to, double *from)
{
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ parallel
        to[i] = from[i + 1];
}

static void in_place(int n, double *to, double *from)
{
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ parallel if(apart(from, n, to, n))
        to[i] = from[i];
}

void allocate(int n, double *outer)
{
    double *a = malloc(8 * n), *b, local[10];
    b = malloc(8 * n);
    swapped(n, a, b), swapped(n, b, a), swapped(n, local, outer);
    in_place(n, a, b), in_place(n, a + 1, a);
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ parallel
        a[i] = b[i] + outer[i] + local[i];
}

void rows(int n, double **a, double *restrict *b)
{
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ sequential ?possible-alias
        for (int j = 0; j < n; j++) //~ parallel
            a[i][j] *= 2;
#pragma acc kernels
    for (int i = 0; i < n; i++) //~ parallel
        for (int j = 0; j < n; j++) //~ parallel
            b[i][j] = a[i][j];
#pragma acc parallel loop
    for (int i = 1; i < n; i++) //~ sequential !loop-dependence
        a[i][0] = a[i - 1][0];
}
