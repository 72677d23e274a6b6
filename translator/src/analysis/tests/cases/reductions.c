double fmax(double, double), fabs(double);
#define MIN(a, b) ((a) < (b) ? (a) : (b))
struct Totals { double sum; int count; };
static int larger(int a, int b) { return a > b ? a : b; }

void spellings(int n, const double *a, const int *v, double s, float f, int k, int at, char c, _Bool b)
{
#pragma acc kernels
    {
        for (int i = 0; i < n; i++) { //~ parallel reduction(+:s) reduction(+:f) reduction(+:k) reduction(^:c)
            s = a[i] + s - 1;
            s -= a[i];
            f += a[i];
            if (v[i])
                k++;
            c = c ^ v[i];
        }
        for (int i = 0; i < n; i++) { //~ parallel reduction(min:s) reduction(max:f) reduction(max:k) reduction(||:b)
            s = MIN(s, a[i]);
            f = fmax(f, fabs(a[i]));
            k = larger(v[i], k);
            b = b || a[i] > 0;
        }
        for (int i = 0; i < n; i++) //~ parallel reduction(max:s with at last)
            if (s <= a[i]) {
                at = i;
                s = a[i];
            }
        for (int i = 0; i < n; i++) //~ sequential !loop-dependence
            k += a[i];
        for (int i = 0; i < n; i++) //~ sequential !loop-dependence
            k = k + a[i];
        for (int i = 0; i < n; i++) //~ sequential !loop-dependence
            s = a[i] - s;
        for (int i = 0; i < n; i++) //~ sequential !loop-dependence
            s = 2 * s + a[i];
        for (int i = 0; i < n; i++) //~ sequential !loop-dependence
            b -= v[i];
        for (int i = 0; i < n; i++) { //~ sequential !loop-dependence
            s += a[i];
            s *= a[i];
        }
    }
}

void places(int n, int m, const double *a, double *mean, struct Totals *restrict t, double *restrict x)
{
#pragma acc parallel loop
    for (int r = 0; r < n; r++) //~ parallel
#pragma acc loop seq
        for (int c = 0; c < m; c++) //~ permitted if(apart(a, n * m, mean, n)) reduction(+:mean[r])
            mean[r] += a[r * m + c];
#pragma acc parallel loop
    for (int i = 0; i < n; i++) { //~ parallel reduction(+:t->sum) reduction(+:t->count) !missing-reduction !missing-reduction
        t->sum += a[i];
        t->count++;
    }
#pragma acc kernels
    for (int i = 0; i < n; i++) { //~ sequential ?loop-dependence
        for (int j = 0; j < i; j++) //~ parallel reduction(+:x[i])
            x[i] -= a[j] * x[j];
        for (int j = 0; j <= i; j++) //~ sequential
            x[i] -= a[j] * x[j];
    }
}

void clauses(int n, const double *a, double s, double top, int at, double totals[4])
{
#pragma acc parallel reduction(+:s)
#pragma acc loop gang
    for (int i = 0; i < n; i++) //~ parallel declared(+:s)
#pragma acc loop vector
        for (int j = 0; j < n; j++) //~ parallel declared(+:s)
            s += a[j];
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ parallel reduction(+:s) !missing-reduction
#pragma acc loop
        for (int j = 0; j < n; j++) //~ parallel reduction(+:s)
            s += a[j];
#pragma acc parallel loop reduction(+:s)
    for (int i = 0; i < n; i++) { //~ parallel declared(+:s)
        double next = s + a[i];
        s = next;
    }
#pragma acc parallel loop tile(*, *) reduction(+:top)
    for (int i = 0; i < n; i++) //~ parallel private(top) maybe-last(top) !not-a-reduction
        for (int j = 0; j < n; j++) { //~ parallel private(top) last(top)
            top = 0;
            top += a[j];
        }
#pragma acc parallel loop reduction(max:top)
    for (int i = 0; i < n; i++) //~ parallel declared(max:top with at) !missing-reduction
        if (a[i] > top) {
            top = a[i];
            at = i;
        }
#pragma acc parallel loop collapse(2) reduction(+:totals[0:4])
    for (int i = 0; i < n; i++) //~ parallel declared(+:totals)
        for (int c = 0; c < 4; c++) //~ parallel declared(+:totals)
            totals[c] += a[i];
}
