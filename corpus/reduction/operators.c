/* Every operator, on narrow, wide and floating types, across the grid and within a work-group. */
#include <math.h>
#include <stdio.h>
#define N 70001
#define ROWS 5

int main(void)
{
    static int v[N];
    for (int i = 0; i < N; i++)
        v[i] = (i * 7919 + 13) % 1009 - 500;

    signed char small = 3;
    unsigned short half = 9;
    long wide = -4;
    unsigned long long product = 5;
    unsigned all_bits = ~2u, any_bits = 1u << 30, odd_bits = 77;
    float top = -1000;
    double least = 1e9, exact = 0.5;
    int every = 1, some = 0;
    _Bool seen = 0;
#pragma acc parallel loop reduction(+:small, half, wide, exact, seen) reduction(*:product) reduction(&:all_bits) \
    reduction(|:any_bits) reduction(^:odd_bits) reduction(max:top) reduction(min:least) reduction(&&:every) reduction(||:some)
    for (int i = 0; i < N; i++) {
        small += v[i];
        half = half + v[i] * 3;
        wide -= v[i] * 100000007L;
        exact += v[i] * 0.25;
        seen += v[i] == 508;
        product *= 2 * v[i] + 1;
        all_bits &= v[i] | 0xf0f0;
        any_bits |= v[i] & 0x1ff;
        odd_bits ^= v[i] * 2654435761u;
        top = fmaxf(top, v[i] - 600);
        if (v[i] + 600 < least)
            least = v[i] + 600;
        every = every && v[i] > -501;
        some = some || v[i] > 600;
    }
    printf("%d %u %ld %.2f %d %llu %x %x %x %.1f %.1f %d %d\n", small, half, wide, exact, seen, product, all_bits, any_bits,
           odd_bits, top, least, every, some);

    long results[ROWS][6];
#pragma acc parallel loop gang copyout(results)
    for (int r = 0; r < ROWS; r++) {
        unsigned char bytes = r;
        unsigned long long scale = 3;
        unsigned mask = 1, parity = r;
        short lowest = 30000;
        char none = 1;
#pragma acc loop vector reduction(+:bytes) reduction(*:scale) reduction(|:mask) reduction(^:parity) \
    reduction(min:lowest) reduction(&&:none)
        for (int c = 0; c < r * 900; c++) {
            int x = v[r * 4000 + c];
            bytes += x;
            scale *= 2 * x + 1;
            mask |= 1u << (x & 15);
            parity ^= x;
            lowest = x < lowest ? x : lowest;
            none = none && x != r;
        }
        results[r][0] = bytes, results[r][1] = scale >> 1, results[r][2] = mask;
        results[r][3] = parity, results[r][4] = lowest, results[r][5] = none;
    }
    for (int r = 0; r < ROWS; r++)
        for (int k = 0; k < 6; k++)
            printf("%ld%c", results[r][k], k == 5 ? '\n' : ' ');
    return 0;
}

// kernel: a work-item per i; seen, small, half, wide, product, all_bits, any_bits, odd_bits, top, least, exact, every and some are reduced across the grid
// kernel: a work-group per r; the minimum over c is a group reduction; the sum over c is a group reduction; the product over c is a group reduction; the mask over c is a group reduction; the test over c is a group vote
