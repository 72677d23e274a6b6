struct Vector { float x, y; };
float shared;
static void clobber(float x) { shared = x; }
static void halves(float x, float *low, float *high) { *low = x / 2, *high = x - *low; }
static void store(float x, float *to, float *copy) { *to = x; if (copy) *copy = x; }

int scalars(int n, int m, float *a)
{
    int i, j, last = -1, found = 0;
    float t, sign, u, previous = 0;
#pragma acc parallel loop
    for (i = 0; i < n; i++) //~ parallel private(j, t)
        for (j = 0; j < m; j++) { //~ permitted private(t)
            t = a[i * m + j];
            a[i * m + j] = t * t;
        }
#pragma acc kernels
    for (i = 0; i < n; i++) { //~ parallel private(t) last(i)
        if (a[i] > 0)
            t = 1;
        if (a[i] > 0)
            a[i] = t;
    }
#pragma acc parallel loop
    for (i = 0; i < n; i++) { //~ parallel private(sign)
        if (a[i] < 0)
            sign = -1;
        else if (a[i] >= 0)
            sign = 1;
        a[i] = sign;
    }
#pragma acc parallel loop
    for (i = 0; i < n; i++) { //~ sequential !loop-dependence
        if (a[i] > 0)
            previous = a[i];
        a[i] = previous;
    }
#pragma acc parallel loop
    for (i = 0; i < n; i++) //~ sequential !loop-dependence
        clobber(a[i]);
#pragma acc kernels
    for (i = 0; i < n; i++) { //~ parallel private(last, u) last(u, i) maybe-last(last) flag(found: 1)
        u = a[i];
        if (u > 0)
            last = i;
        if (u == 0)
            found = 1;
    }
#pragma acc parallel loop
    for (int k = 0; k < n; k++) //~ parallel
        store(k, &a[k], 0);
    return i + last + found + u;
}

float aggregates(int n, int m, float (*restrict a)[3], float *restrict work, struct Vector *restrict out)
{
    float d[3], kept[3], square[3][3], part[3], low, high, sums[m];
    struct Vector v;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) { //~ parallel private(d) !missing-private
        for (int k = 0; k < 3; k++)
            d[k] = a[i][k];
        a[i][0] = d[0] + d[2];
    }
#pragma acc kernels
    for (int i = 0; i < n; i++) { //~ parallel private(d, square, low, high, sums, v)
        d[0] = d[1] = d[2] = i;
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 3; c++)
                square[r][c] = d[r] * c;
        sums[0] = 0;
        for (int k = 1; k < m; k++)
            sums[k] = sums[k - 1] + k;
        halves(square[i % 3][1] + sums[m - 1], &low, &high);
        v.x = low, v.y = high;
        out[i] = v;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) { //~ sequential !loop-dependence
        part[0] = i;
        a[i][0] = part[0] + part[1];
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) { //~ sequential !loop-dependence
        kept[0] = i;
        a[i][0] = kept[0];
    }
#pragma acc parallel loop private(work[0:2], part)
    for (int i = 0; i < n; i++) { //~ parallel private(part)
        part[0] = work[0] = i;
        a[i][0] = work[0] + part[0];
    }
#pragma acc parallel private(part)
#pragma acc loop
    for (int i = 0; i < n; i++) { //~ parallel private(part)
        part[i % 3] = i;
        a[i][0] = part[0];
    }
    return kept[0];
}
