/* Jumps, side effects and conversions in device code, each against the same function on the host. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#define N 96

#pragma acc routine seq
static long jumps(int n)
{
    long total = 0;
    int rounds = 0;
again:
    rounds++;
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++) {
            if (i * j == n % 31)
                goto found;
            if (j > i)
                break;
            total += i + j;
        }
    if (rounds < 3)
        goto again;
    total = -total;
found:
    if (n % 4 == 1)
        goto inside;
    for (rounds = 0; rounds < 4; rounds++) {
        if (total % 2) {
            total *= 3;
        } else {
            total += 5;
inside:
            total ^= n;
            if (total % 5 == 0)
                continue;
        }
        total++;
    }
    return total;
}

#pragma acc routine seq
static long cases(int n)
{
    long total = 0;
    for (int k = 0; k < 5; k++) {
        switch ((n + k) % 7) {
        case 0: total += 1;
        case 1: total += 10; break;
        default: total *= 2;
        case 4: if (k == 3) continue;
        case 5: total -= 3;
        }
        switch (n % 5 - k) {
        case -1:
        case 2: total += 7; break;
        case 3: continue;
        case 0: { int twice = 2 * k; total += twice; break; }
        case 4: return -total;
        }
        total += 100;
    }
    int passes = (n + 4) / 4;
    switch ((n + 1L) % 4) {
    case 0: do { total += 1;
    case 3: total *= 2;
    case 2: total -= 5;
    case 1: total %= 1009;
        } while (--passes > 0);
    }
    return total;
}

#pragma acc routine seq
static int draw(unsigned *state) { return (*state = *state * 1664525u + 1013904223u) >> 24; }

#pragma acc routine seq
static long effects(int n)
{
    unsigned state = n;
    int loop = 0, let = n, cells[8] = {1, 2, 3}, min = 0;
    while (draw(&state) > 40 && loop++ < 6)
        cells[loop] += let--;
    for (int a = 0, b = 7; a < b; a++, b--)
        min = cells[a] = cells[b] > a ? cells[b]-- : ++cells[b];
    do {
        if (n & 1 || (let += 2, let > 50))
            continue;
        min += !let;
    } while (++loop < 9);
    n % 3 ? (void)(min += 4) : (void)draw(&state);
    cells[draw(&state) % 8] *= 3;
    return min + 10L * let + 1000L * cells[n % 8] + (n ? 100000 / n : -1) + state % 7;
}

#pragma acc routine seq
static long integers(int n)
{
    int negative = -n * 1237;
    unsigned large = UINT_MAX - n;
    signed char small = n * 7;
    unsigned short half = negative;
    _Bool flag = n & 6;
    small += 100, small >>= 1, half *= 3, flag += n % 2, half--;
    unsigned long wide = negative;
    long from_unsigned = large;
    return (wide >> 40) + from_unsigned + small + half + flag + negative % 7 + negative / 7 + 45 % (n - 100)
        + (negative >> 3)
           + (1L << n % 63) % 1001 + (-large) + (negative < large) + (INT_MIN + n) / -3 + (LONG_MIN + n) % 1000
           + (int)(0x80000000u << 1) + (ULONG_MAX / (n + 1) >> 50) + (n > 1000 ? n / (N - N / 96 * N + (n < 0)) : ~n)
           + (long)(negative * 0.37) + (unsigned char)(n * 2.5f) + (unsigned)(large * 0.75) + (long)(float)(wide >> 11);
}

#pragma acc routine seq
static long floats(int n)
{
    double zero = n - n, odd = n % 2 ? zero / zero : 1 / zero;
    float thirds = (float)(n * 49) / 49, root = sqrtf((float)(n * n));
    return (odd != odd) + 2 * (odd == INFINITY) + 4 * !odd + 8 * !(odd < 1) + 16 * (odd != 2.0) + 32 * (thirds == n)
           + 64 * (root == n) + 128 * !!signbit(-zero) + 256 * (n / 0.0 > 1) + 512 * (_Bool)odd
               + 1024 * (0.1f + 0.2f == 0.3f)
           + 2048 * (1e308 * 10 > n);
}

int main(void)
{
    static long got[N][5];
#pragma acc parallel loop copyout(got)
    for (int n = 0; n < N; n++) {
        got[n][0] = jumps(n);
        got[n][1] = cases(n);
        got[n][2] = effects(n);
        got[n][3] = integers(n);
        if (n == 7)
            goto skip;
        got[n][4] = floats(n);
        continue;
skip:
        got[n][4] = floats(7);
    }
    int wrong[5] = {0};
    for (int n = 0; n < N; n++) {
        long wanted[5] = {jumps(n), cases(n), effects(n), integers(n), floats(n)};
        for (int k = 0; k < 5; k++)
            wrong[k] += got[n][k] != wanted[k];
    }
    printf("wrong: jumps %d, cases %d, effects %d, integers %d, floats %d\n", wrong[0], wrong[1], wrong[2],
        wrong[3], wrong[4]);
    return 0;
}

// kernel: a work-item per n
