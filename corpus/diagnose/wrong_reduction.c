// expect: 12 top the clause's operator is not the loop's
// expect: 16 sum a prefix sum is no reduction
#include <stdio.h>
#define N 700

int main(void)
{
    int v[N], running[N], top = 0, sum = 0;
    for (int i = 0; i < N; i++)
        v[i] = i * 37 % 101;
#pragma acc parallel loop reduction(+:top)
    for (int i = 0; i < N; i++)
        top = v[i] > top ? v[i] : top;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < N; i++) {
        sum += v[i];
        running[i] = sum;
    }
    printf("%d %d %d\n", top, sum, running[N / 2]);
    return 0;
}

// kernel: a work-item per i; top is reduced across the grid
// kernel: one work-item
