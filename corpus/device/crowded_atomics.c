/* Crowded atomics of each width, with and without a native instruction. */
#include <stdio.h>
#define N 3001

typedef struct { char tag; short hits; int count; double total; } Tally;

int main(void)
{
    static int slots[N], turns[N];
    unsigned char bytes[5] = {0};
    short halves[3] = {0};
    int next = 0, flipped = 5, last = -1;
    unsigned masks[2] = {0, ~0u}, odd_product = 1;
    long wide = 1L << 40;
    float singles[2] = {0}, doubling = 1;
    double totals[3] = {0}, countdown = N;
    Tally tallies[2] = {{'a', 0, 0, 0}, {'b', 0, 0, 0}};
#pragma acc parallel loop copy(slots, turns, bytes, halves, next, flipped, last, masks, odd_product, wide, singles) \
    copy(doubling, totals, countdown, tallies)
    for (int i = 0; i < N; i++) {
        int slot, own = i;
        double turn;
#pragma acc atomic capture
        slot = next++;
        slots[slot] = 1;
#pragma acc atomic capture
        { countdown -= 1; turn = countdown; }
        turns[(int)turn] = 1;
#pragma acc atomic
        bytes[i % 5] += i;
#pragma acc atomic
        halves[i % 3]--;
#pragma acc atomic
        flipped = 12 - flipped;
#pragma acc atomic
        masks[0] |= 1u << i % 29;
#pragma acc atomic
        masks[1] = ~(1u << i % 7) & masks[1];
#pragma acc atomic
        odd_product *= 2 * i + 1;
#pragma acc atomic
        wide -= i * 1000003L;
#pragma acc atomic
        singles[i % 2] += 0.5f;
#pragma acc atomic
        doubling = doubling * (i % 100 ? 1 : 2);
#pragma acc atomic
        totals[i % 3] += i * 0.25;
#pragma acc atomic
        own <<= 1;
#pragma acc atomic
        tallies[i % 2].hits += own % 3;
#pragma acc atomic
        ++tallies[i % 2].count;
#pragma acc atomic
        tallies[i % 2].total -= i;
#pragma acc atomic write
        last = 9;
    }
    int filled = 0;
    for (int i = 0; i < N; i++)
        filled += slots[i] + turns[i];
    printf("%d %d %g %d %d\n", filled, next, countdown, flipped, last);
    printf("%d %d %d %d %d, %d %d %d\n", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], halves[0], halves[1],
        halves[2]);
    printf("%x %x %u %ld\n", masks[0], masks[1], odd_product, wide);
    printf("%g %g %.0f %.2f %.2f %.2f\n", singles[0], singles[1], doubling, totals[0], totals[1], totals[2]);
    for (int k = 0; k < 2; k++)
        printf("%c %d %d %.0f\n", tallies[k].tag, tallies[k].hits, tallies[k].count, tallies[k].total);
    return 0;
}

// kernel: a work-item per i
