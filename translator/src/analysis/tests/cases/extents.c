#define N 100
#define TILE 16
struct Box { int n; float *v; };
static float twice(const float *p, int i) { return p[2 * i]; }

void f(int n, int m, int flag, unsigned long size, float *a, float *b, int *at, struct Box *box, float (*v)[m])
{
#pragma acc parallel loop //~ a[0 : n * m] b[0 : n]
    for (int r = 0; r < n; r++)
        for (int c = 0; c < m; c++)
            a[r * m + c] = b[r];
#pragma acc parallel loop //~ a[1 : n - 2] b[0 : n > 2 ? n : 0]
    for (int i = 1; i < n - 1; i++)
        a[i] = b[i - 1] + b[i + 1];
#pragma acc parallel loop //~ a[0 : N] b[0 : N - 1]
    for (int i = 0; i < N; i++)
        a[i] = i > 0 ? b[i - 1] : 0;
#pragma acc parallel loop //~ a[0 : min(n, m)]
    for (int i = 0; i < n; i++) {
        if (i >= m)
            continue;
        a[i] = 0;
    }
#pragma acc parallel loop //~ a[0 : n] b[0 : flag != 0 ? n : 0]
    for (int i = 0; i < n; i++)
        a[i] = flag && b[i];
#pragma acc parallel loop //~ a[0 : n] b[0 : n - 1]
    for (int i = 0; i < n; i++) {
        a[i] = 0;
        for (int j = 0; j < i; j++)
            a[i] += b[j];
    }
#pragma acc parallel loop //~ a[0 : n > 0 ? 3 * ((n - 1) / 3) + 1 : 0]
    for (int i = 0; i < n; i += 3)
        a[i] = 0;
#pragma acc parallel loop //~ a[0 : n] b[0 : 2 * n - 1]
    for (int i = n - 1; i >= 0; i--)
        a[i] = twice(b, i);
#pragma acc parallel loop //~ a[0 : size] b[0 : size]
    for (unsigned long i = 0; i < size; i++)
        a[i] = b[i] + b[(i + 1) % size];
#pragma acc parallel loop //~ a[0 : n] b[0 : n]
    for (int i = 0; i < n; i++)
        a[i] = b[i > 0 ? i - 1 : 0] + b[i < n - 1 ? i + 1 : n - 1];
#pragma acc parallel loop //~ a[0 : n] pinned(TILE)
    for (int t = 0; t < n; t += TILE)
        for (int i = t; i < t + TILE && i < n; i++)
            a[i] = 0;
#pragma acc parallel loop //~ a[0 : n]
    for (int t = 0; t < n; t += 16)
        for (int i = t; i < t + 16; i++)
            if (i < n)
                a[i] = 0;
#pragma acc serial //~ a[0 : n * m]
    for (int r = 0; r < n; r++) {
        for (int c = 0; c < m; c++)
            a[c] = 0;
        a += m;
    }
#pragma acc parallel loop //~ box->v[0 : box->n] box[0 : 1]
    for (int i = 0; i < box->n; i++)
        box->v[i] = 0;
#pragma acc parallel loop //~ v[0 : n]
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            v[i][j] = 0;
#pragma acc parallel loop //~ a[0 : n] at[0 : n] b[?]
    for (int i = 0; i < n; i++)
        if (at[i] >= 0)
            a[i] = b[at[i]];
#pragma acc parallel loop //~ a[0 : n] at[0 : n] b[?]
    for (int i = 0; i < n; i++)
        a[i] = at[i] ? b[i - 1] : 0;
#pragma acc serial //~ a[?]
    for (int i = 0; i < n; i++) {
        if (i == m)
            break;
        a[i] = 0;
    }
#pragma acc serial //~ a[?]
    for (int i = 0; i < n; i++)
        a[0] += (i % 2 ? a : b)[i];
}
