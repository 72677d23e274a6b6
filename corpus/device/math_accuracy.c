/* Each function of math.h, in both precisions, is within the SYCL specification's bound of the host's `long double`
 * one, on special values, small arguments and every magnitude. With an argument, it shows the greatest errors. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#ifndef N
#define N 3000
#endif

/* The name, the arguments and the bound in ulp. The specification has no bound for lgamma, which has roots. */
#define EXACT(F) \
    F(ceil, (x), 0) F(floor, (x), 0) F(trunc, (x), 0) F(round, (x), 0) F(rint, (x), 0) F(nearbyint, (x), 0) \
        F(fabs, (x), 0) \
    F(logb, (x), 0) F(ilogb, (fabs(x) > 0 ? x : 1), 0) F(copysign, (x, y), 0) F(fmax, (x, y + 1), 0) \
        F(fmin, (x, y + 1), 0) \
    F(fdim, (x, y), 0.501) F(fmod, (x, y), 0) F(remainder, (x, y), 0) F(ldexp, (x, i % 401 - 200), 0.5) \
    F(lround, (fabs(x) < 1e6 ? x : 0) + 1, 0) F(lrint, (fabs(x) < 1e6 ? x : 0) + 1, 0) F(sqrt, (x), 3) \
        F(hypot, (x, y), 4)
#define EXPONENTIAL(F) \
    F(exp, (x), 3) F(exp2, (x), 3) F(expm1, (x), 3) F(log, (x), 3) F(log2, (x), 3) F(log10, (x), 3) F(log1p, (x), 2) \
    F(pow, (x, y), 16) F(cbrt, (x), 2) F(sinh, (x), 4) F(cosh, (x), 4) F(tanh, (x), 5) F(asinh, (x), 4) \
        F(acosh, (x), 4) \
    F(atanh, (x), 5)
#define OTHER(F) \
    F(sin, (x), 4) F(cos, (x), 4) F(tan, (x), 5) F(asin, (x), 4) F(acos, (x), 4) F(atan, (x), 5) F(atan2, (x, y), 6) \
    F(erf, (x), 16) F(erfc, (x), 16) F(tgamma, (x), 16) F(lgamma, (x < 0 ? -x : x), 16)
#define ALL(F) EXACT(F) EXPONENTIAL(F) OTHER(F)

#define POSITION(name, arguments, bound) at_##name,
enum { ALL(POSITION) FUNCTIONS };

static double xs[N], ys[N], doubles[FUNCTIONS][N];
static float xs_single[N], ys_single[N], singles[FUNCTIONS][N];
static double worst[2][FUNCTIONS];
/* In each precision, the magnitude below which the device flushes numbers to zero. */
static double least[2];

static double uniform(void)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return (state >> 11) * 0x1p-53;
}

static double sample(int kind, int greatest_exponent)
{
    double u = 2 * uniform() - 1;
    switch (kind % 8) {
    case 0: return u;
    case 1: return 4 * u;
    case 2: return 30 * u;
    case 3: return 0.73 * greatest_exponent * u;
    case 4: return 1 + ldexp(u, -(int)(20 * uniform()));
    case 5: return floor(60 * u) / 2;
    case 6: return floor(ldexp(u, 24 * uniform())) * 1.5707963267948966;
    default: return ldexp(u, (2 * uniform() - 1) * greatest_exponent);
    }
}

static double flushed(int is_single, double x) { return fabs(x) < least[is_single] ? copysign(0, x) : x; }

static void record(int is_single, int function, double got, long double wanted)
{
    double rounded = is_single ? (float)wanted : (double)wanted, error;
    if (isnan(rounded) || isinf(rounded) || wanted == 0)
        error = (isnan(rounded) ? isnan(got) : got == rounded
            && (function == at_fmax || function == at_fmin || !signbit(got) == !signbit(rounded))) ? 0 : INFINITY;
    else if (got == 0 && fabsl(wanted) < least[is_single])
        error = 0;
    else
        error = fabsl(got - wanted) / ldexpl(1, is_single ? fmax(ilogbl(wanted), -126) - 23
            : fmax(ilogbl(wanted), -1022) - 52);
    worst[is_single][function] = fmax(worst[is_single][function], isnan(error) ? INFINITY : error);
}

int main(int argc, char **argv)
{
    const double special[] = {0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, INFINITY, -INFINITY, NAN, DBL_MAX, DBL_MIN,
        5e-324, -1e-310, 709.7, -745, 171.5};
    const int count = sizeof special / sizeof *special;
    double halved = DBL_MIN;
    float halved_single = FLT_MIN;
#pragma acc serial copy(halved, halved_single)
    halved /= 2, halved_single /= 2;
    least[0] = halved ? 0 : DBL_MIN;
    least[1] = halved_single ? 0 : FLT_MIN;
    for (int i = 0; i < N; i++) {
        int is_special = i < count * count;
        xs[i] = flushed(0, is_special ? special[i % count] : sample(i, 1023));
        ys[i] = flushed(0, is_special ? special[i / count] : sample(i / 8, 1023));
        xs_single[i] = flushed(1, (float)(is_special ? xs[i] : sample(i, 127)));
        ys_single[i] = flushed(1, (float)(is_special ? ys[i] : sample(i / 8, 127)));
    }

#define DOUBLE(name, arguments, bound) doubles[at_##name][i] = name arguments;
#define SINGLE(name, arguments, bound) singles[at_##name][i] = name##f arguments;
#pragma acc parallel loop copyin(xs, ys) copyout(doubles)
    for (int i = 0; i < N; i++) {
        double x = xs[i], y = ys[i];
        ALL(DOUBLE)
    }
#pragma acc parallel loop copyin(xs_single, ys_single) copyout(singles)
    for (int i = 0; i < N; i++) {
        float x = xs_single[i], y = ys_single[i];
        ALL(SINGLE)
    }

#define CHECK_DOUBLE(name, arguments, bound) record(0, at_##name, doubles[at_##name][i], name##l arguments);
#define CHECK_SINGLE(name, arguments, bound) \
    record(1, at_##name, singles[at_##name][i], bound ? name##l arguments : (float)name##l arguments);
    for (int i = 0; i < N; i++) {
        double x = xs[i], y = ys[i];
        ALL(CHECK_DOUBLE)
    }
    for (int i = 0; i < N; i++) {
        float x = xs_single[i], y = ys_single[i];
        ALL(CHECK_SINGLE)
    }

    int within = 0;
#define REPORT(name, arguments, bound) \
    if (worst[0][at_##name] <= bound && worst[1][at_##name] <= bound && argc == 1) \
        within++; \
    else \
        printf("%s: %.2f ulp in double, %.2f in float, bound %g\n", #name, worst[0][at_##name], worst[1][at_##name], \
            (double)bound);
    ALL(REPORT)
    printf("%d of %d functions are within their bounds\n", within, FUNCTIONS);
    return 0;
}

// kernel: one work-item
// kernel: a work-item per i
// kernel: a work-item per i
