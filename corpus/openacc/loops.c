/* Every clause of loop, `cache`, and reductions into structs. The serial build gives the expected output. */
#include <stdio.h>

#define N 60

struct totals {
    int count;
    struct {
        double x, y;
    } moment;
    long bins[4];
    int unused;
};

struct histogram {
    int *bins;
};

static int grid[N][N], line[N + 2], smooth[N], kept[N];

static long checksum(const int *values, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum = (sum * 31 + values[i]) % 1000003;
    return sum;
}

int main(void)
{
    int base, carried[N];
    for (int i = 0; i < N + 2; i++)
        line[i] = i * i % 17;

#pragma acc parallel loop collapse(force:2) private(base)
    for (int i = 0; i < N; i++) {
        base = line[i] * 100;
        for (int j = 0; j < N; j++)
            grid[i][j] = base + j;
    }
#pragma acc parallel num_gangs(3, 2)
#pragma acc loop gang(dim:2)
    for (int i = 0; i < N; i++)
#pragma acc loop gang(dim:1) worker
        for (int j = 0; j < N; j++)
            grid[i][j] += i;
#pragma acc kernels
#pragma acc loop independent tile(8, *) device_type(host) vector(4) device_type(*) gang(num:5) vector(length:16)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            grid[i][j] ^= j;
    printf("%ld\n", checksum((const int *)&grid, N * N));

#pragma acc parallel
#pragma acc loop auto vector
    for (int i = 0; i < N; i++) {
#pragma acc cache(readonly: line[i:3])
        int sum = 0;
#pragma acc loop seq reduction(+:sum)
        for (int k = 0; k < 3; k++)
            sum += line[i + k];
        smooth[i] = sum;
    }

    /* Equal static schedules give a gang the same iterations, so it finds its own values again. */
#pragma acc parallel num_gangs(4) private(carried)
    {
#pragma acc loop gang(static:5)
        for (int i = 0; i < N; i++)
            carried[i] = smooth[i] * 3;
#pragma acc loop gang(static:5) private(base) collapse(1)
        for (int i = 0; i < N; i++) {
            base = carried[i];
            kept[i] = base + 1;
        }
    }
    printf("%ld %ld\n", checksum(smooth, N), checksum(kept, N));

    struct totals totals = {1, {2, 3}, {4, 5, 6, 7}, 8};
#pragma acc parallel loop reduction(+:totals)
    for (int i = 0; i < N; i++) {
        totals.count++;
        totals.moment.x += line[i];
        totals.moment.y += 0.5 * i;
        totals.bins[line[i] % 4] += i;
    }
    printf("%d %g %g %ld %ld %d\n", totals.count, totals.moment.x, totals.moment.y, totals.bins[0], totals.bins[3],
           totals.unused);

    int highest[5] = {0, 0, 99, 0, 0};
    struct histogram peaks = {highest};
#pragma acc parallel loop copyin(peaks) copy(peaks.bins[0:5]) reduction(max:peaks.bins[0:5])
    for (int i = 0; i < N; i++)
        if (smooth[i] > peaks.bins[i % 5])
            peaks.bins[i % 5] = smooth[i];
    printf("%ld\n", checksum(highest, 5));
    return 0;
}

// kernel: a work-item per (i, j), lanes on j
// kernel: a work-item per (i, j), lanes on j
// kernel: a work-item per (i, j), lanes on j
// kernel: a work-item per i
// kernel: a work-item per i
// kernel: a work-item per i
// kernel: a work-item per element clears scratch memory
// kernel: a work-item per i; totals.count, totals.moment.x and totals.moment.y are reduced across the grid; each work-item has its own totals.bins
// kernel: a work-group per element combines the copies of totals.bins
// kernel: a work-item per element clears scratch memory
// kernel: a work-item per i; each work-item has its own peaks.bins
// kernel: a work-group per element combines the copies of peaks.bins
