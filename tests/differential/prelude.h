#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned long digest;

#define NOTE(value) (digest = (digest ^ (unsigned long)(long)(value)) * 0x100000001b3ul + (digest >> 40))
#define EACH(count) for (long at = 0; at < (count); at++)

static int noise(long at, int salt, int low, int count) {
    return low + (int)(((at + 977 * salt) * 0x9e3779b97f4a7c15ul >> 33) * 2654435761u >> 20 & 0xffff) % count;
}

static void finish(unsigned long seed) {
    printf("%lu %lx\n", seed, digest);
    fflush(stdout);
    digest = 0;
}

#pragma acc routine seq
static int twist(int value) {
    return value < 0 ? -value % 5 : value % 7;
}

#pragma acc routine seq
static void bump(int *place, int amount) {
    *place += amount;
}
