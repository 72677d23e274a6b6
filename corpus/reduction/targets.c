/* Reductions into members, elements, pointees, arrays and sections, and with the index of an extreme. */
#include <stdio.h>
#include <stdlib.h>
#define N 5003

struct Tally { int count; double mass; };

static void add_up(int n, const int *restrict v, long *restrict total)
{
#pragma acc kernels
    for (int i = 0; i < n; i++)
        *total += v[i];
}

int main(int argc, char **argv)
{
    static int v[N];
    struct Tally tally = {1, 0.5};
    long totals[3] = {1, 2, 3};
    int bins = 6 + argc, *count = calloc(bins, sizeof *count), highest[2][3] = {{0, 0, 5000}};
    (void)argv;
    for (int i = 0; i < N; i++)
        v[i] = (i * 7919 + 13) % 1009;

#pragma acc parallel loop reduction(+:tally.count, tally.mass)
    for (int i = 0; i < N; i++) {
        tally.count += v[i] & 1;
        tally.mass += v[i] * 0.5;
    }
    add_up(N, v, &totals[1]);
    printf("%d %.1f %ld\n", tally.count, tally.mass, totals[1]);

#pragma acc parallel loop reduction(+:count[0:bins]) reduction(max:highest)
    for (int i = 0; i < N; i++) {
        count[v[i] % bins]++;
        if (v[i] - i > highest[i % 2][i % 3])
            highest[i % 2][i % 3] = v[i] - i;
    }
    printf("%d %d %d %d %d\n", count[0], count[bins - 1], highest[0][0], highest[0][2], highest[1][2]);

    /* Values repeat, so the comparison decides which index wins. */
    int top = -1, first_top = -1, bottom = 2000, last_bottom = -1, never = 5000, nowhere = -7;
#pragma acc kernels
    {
        for (int i = 0; i < N; i++)
            if (v[i] > top) {
                top = v[i];
                first_top = i;
            }
        for (int i = 0; i < N; i++) {
            if (v[i] <= bottom) {
                bottom = v[i];
                last_bottom = i;
            }
            if (v[i] > never) {
                never = v[i];
                nowhere = i;
            }
        }
    }
    printf("%d %d %d %d %d %d\n", top, first_top, bottom, last_bottom, never, nowhere);
    free(count);
    return 0;
}

// kernel: a work-item per i; *total is reduced across the grid
// kernel: a work-item per i; tally.count and tally.mass are reduced across the grid
// kernel: a work-item per element clears scratch memory
// kernel: a work-item per i; the sum into count is atomic; each work-item has its own highest
// kernel: a work-group per element combines the copies of highest
// kernel: a work-item per element clears scratch memory
// kernel: a work-item per i
// kernel: one work-group picks the final top and first_top
// kernel: a work-item per element clears scratch memory
// kernel: a work-item per i
// kernel: one work-group picks the final bottom and last_bottom
// kernel: one work-group picks the final never and nowhere
