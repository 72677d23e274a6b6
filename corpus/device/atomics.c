/* Atomics with and without a hardware instruction, on narrow and wide types, with operands that have side effects. */
#include <stdio.h>

int main(void)
{
    unsigned char bytes[5] = {0};
    short halves[3] = {1, 2, 3};
    double product = 1, total = 0;
    float flipped = 3;
    long tickets = 0, seen[300] = {0};
    unsigned shifted = 1;
    int last = -1;
#pragma acc parallel loop copy(bytes, halves, product, total, flipped, tickets, seen, shifted, last)
    for (int i = 0; i < 300; i++) {
        long ticket;
        int step = 1, old;
#pragma acc atomic
        bytes[i % 5] += step++;
#pragma acc atomic update
        halves[i % 3] = halves[i % 3] - step;
#pragma acc atomic
        total += 0.5f * i;
#pragma acc atomic
        flipped = 10 - flipped;
#pragma acc atomic capture
        ticket = tickets++;
        seen[ticket] = ticket;
        if (i % 50 == 0) {
#pragma acc atomic
            product *= 2;
#pragma acc atomic capture
            { old = shifted; shifted <<= 1; }
#pragma acc atomic write
            last = old > 0;
        }
    }
    printf("%d %d %g %g %g %ld %ld %u %d\n", bytes[4], halves[2], product, total, flipped, tickets, seen[299], shifted, last);
    return 0;
}

// kernel: a work-item per i
