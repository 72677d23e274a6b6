/* Crosses from C to Rust in each way: to whole functions, to regions and to launches. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#define N 40

typedef struct {
    char tag;
    double scale;
    int shift[2];
} Rule;

struct holder {
    int *items;
};

int calls;

/* Its callers pass arrays that overlap, or that are on the device already. */
static void add(int n, int *to, const int *from)
{
    calls++;
#pragma acc kernels copy(to[0:n]) copyin(from[0:n])
    for (int i = 0; i < n; i++)
        to[i] += from[i];
}

static void twice(int n, int *v)
{
#pragma acc parallel loop deviceptr(v)
    for (int i = 0; i < n; i++)
        v[i] *= 2;
}

static double relax(int rows, int type, double grid[rows][type], Rule rule, _Bool is_on_device)
{
    double spare[rows][type], total = 0;
    double *cell = &grid[1][0];
    unsigned hash = 1;
    int pass;
#pragma acc data copy(grid[0:rows][0:type]) create(spare)
    for (pass = 0; pass < 9; pass++) {
        if (pass % 2)
            continue;
        if (pass > 5)
            break;
        hash = hash * 2654435761u + pass;
        rule.shift[1] += hash >> 30;
#pragma acc parallel loop collapse(2)
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < type; c++)
                spare[r][c] = grid[r][c] * rule.scale + rule.shift[1];
#pragma acc parallel loop collapse(2) reduction(+:total)
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < type; c++)
                total += grid[r][c] = spare[r][c];
#pragma acc update self(grid[1:1][0:type])
        do
            total -= cell[pass];
        while (!(total < N * 1e6));
    }
#pragma acc parallel loop if(is_on_device)
    for (int c = 0; c < type; c++)
        cell[c] = c;
    return total + cell[2];
}

int main(int argc, char **argv)
{
    int v[N], w[N], *device = acc_malloc(sizeof v);
    register long sum = 0;
    double grid[3][5] = {{1, 2}, {3, 4}, {5}};
    Rule rule = {'r', 0.5, {0, 1}};
    struct holder holder = {w};
    for (int i = 0; i < N; i++)
        v[i] = w[i] = i;

    add(N, v, v);
#pragma acc data copy(v)
    add(N - 1, v + 1, v);
    acc_memcpy_to_device(device, v, sizeof v);
    twice(N, device);
    acc_memcpy_from_device(v, device, sizeof v);
    if (argc > 1)
#pragma acc parallel loop copy(holder, holder.items[0:N])
        for (int i = 0; i < N; i++)
            holder.items[i] *= 3;
    else
        return 1;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < N; i++)
        sum += v[i] + w[i];
    printf("%s %d %ld %.3f", argv[1], calls, sum, relax(3, 5, grid, rule, 1));
    printf(" %.3f\n", relax(3, 5, grid, rule, 0));
    return 7;
}
