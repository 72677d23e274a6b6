#define N 100
#define PITCH 128
#define HALF (N / 2)
#define AT(i, j) ((i) * PITCH + (j))

void proved(int n, int m, int l, int block, double *a, double (*v)[m + 1])
{
#pragma acc kernels
    {
        for (int k = 0; k < l; k++) //~ parallel
            for (int j = 0; j < n; j++) //~ parallel
                for (int i = 0; i < m; i++) //~ parallel
                    a[(k * n + j) * m + i] += 1;
        for (int j = 0; j < n; j++) //~ parallel
            for (int i = 0; i < m - 2; i++)
                a[j * (m - 2) + i] += 1;
        for (int i = 0; i < n; i++) //~ parallel
            for (int j = 0; j < i; j++) //~ parallel ?load-imbalance
                a[i * n + j] = a[j * n + i];
        for (int i = 0; i < n; i++) //~ parallel
            a[i] = a[i + n];
        for (int i = 0; i < n / 2; i++) //~ parallel
            a[i] = a[n - 1 - i];
        for (int i = 1; i < n; i++) //~ parallel
            if (i % 2 == 0)
                a[i] = a[i - 1] + a[i + 1];
        for (int b = 0; b < n; b += block) //~ parallel
            for (int i = b; i < (b + block < n ? b + block : n); i++) //~ parallel
                a[i] += 1;
        for (int i = 0; i < n; i++) //~ parallel
            for (int j = 0; j < l; j++) //~ parallel
                v[i][j] += 1;
        for (int i = 0; i < n; i++) //~ parallel
            for (int j = 0; j < m; j++)
                a[j] = 2 * j + l;
    }
}

void tested(int n, int m, int lda, int inc, double *a)
{
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) //~ parallel if(lda >= m)
            for (int j = 0; j < m; j++) //~ parallel
                a[i * lda + j] += 1;
        for (int i = 0; i < n; i++) //~ parallel if(inc > 0)
            a[i * inc] = i;
        for (int i = 0; i < n; i++) //~ parallel if(m >= n)
            a[i] = a[i + m];
    }
}

void macros(double *a)
{
#pragma acc kernels //~ a[0 : N * N]
    for (int i = 0; i < N; i++) //~ parallel
        for (int j = 0; j < N; j++)
            a[i * N + j] += 1;
#pragma acc kernels //~ a[0 : N > 0 ? N * PITCH + N - PITCH : 0] pinned(N) pinned(PITCH)
    for (int i = 0; i < N; i++) //~ parallel
        for (int j = 0; j < N; j++)
            a[AT(i, j)] += 1;
}

static void shift(double *to, int at) { to[at] = to[at - 1]; }
void elsewhere(double *);

void found(int n, int m, int lda, unsigned u, double *a, int *at, int *restrict h)
{
#pragma acc parallel loop
    for (int j = 1; j < n; j++) //~ sequential !loop-dependence
#pragma acc loop
        for (int i = 0; i < m; i++) //~ parallel
            a[j * m + i] = a[(j - 1) * m + i];
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ sequential !loop-dependence
        a[i] = a[n - 1 - i];
#pragma acc parallel loop
    for (int i = 1; i < n; i++) //~ sequential !loop-dependence
        shift(a, i);
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel
        for (int j = 0; j < m; j++)
            a[i * lda + j] = a[at[i]];
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel
        if (at[i])
            a[i] = a[i + 1];
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel atomic(h[at[i]]++;) !missing-atomic
        h[at[i]]++;
#pragma acc parallel loop independent
    for (int i = 0; i < n; i++) //~ parallel
        h[at[i]]++;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel atomic(h[i % m] += i;) !missing-atomic
        h[i % m] += i;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel atomic(a[j] += i;) !missing-atomic
        for (int j = 0; j < m; j++)
            a[j] += i;
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) { //~ parallel
#pragma acc atomic
            h[at[i]]++;
        }
        for (int i = 0; i < n; i++) //~ sequential !possible-dependence
            a[at[i]] = i;
        for (unsigned i = 0; i < u; i++) //~ sequential !possible-dependence
            a[i * 65536u * 65536u] = i;
        for (int i = 0; i < n; i++) //~ sequential !possible-dependence
            a[(unsigned char)i] = i;
        for (int i = 0; i < n; i++) //~ sequential !possible-dependence
            elsewhere(0);
    }
}

int ragged(int n, const int *start, double *restrict value, double *restrict column, int *restrict first)
{
    int total = 0;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel
        for (int k = start[i]; k < start[i + 1]; k++) //~ permitted
            value[k] *= 2;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel atomic(column[k] += i;) !missing-atomic
        for (int k = 0; k < start[i]; k++)
            column[k] += i;
#pragma acc parallel loop
    for (int i = 1; i < n; i++) { //~ sequential reduction(+:total) !loop-dependence !missing-reduction
        value[i] = value[i - 1];
        total += i;
    }
#pragma acc parallel loop auto
    for (int i = 1; i < n; i++) //~ sequential ?loop-dependence
        value[i] = value[i - 1];
#pragma acc kernels
    for (int i = first[0]; i < n; i++) //~ uncounted !uncountable-loop
        first[i] = 1;
    return total;
}

void components(void) {
    static double u[3][8][8], flat[4][8];
#pragma acc kernels
    for (int i = 1; i < 8; i++) //~ parallel
        u[0][i][0] = u[1][i - 1][0] + u[0][i][i - 1];
#pragma acc kernels
    for (int i = 0; i < 32; i++) //~ sequential !loop-dependence
        flat[0][i] = flat[1][0];
}
