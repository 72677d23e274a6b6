/* Directives in awkward places, in strict C89. It prints its own line numbers. */
#include <openacc.h>
#include <stdio.h>

#define EACH(i, n) _Pragma("acc parallel loop") for (i = 0; i < n; i++)
#define SCALE(v, n) do { int k; _Pragma("acc kernels") for (k = 0; k < n; k++) v[k] *= 2; } while (0)

static int table[4] = {1, 2, 3, 4};
#pragma acc declare copyin(table)

static int leave_early(int *v, int n)
{
    int i;
#pragma acc data copy(v[0:n])
    {
        EACH(i, n) v[i] += table[i % 4];
        if (n > 2)
            return __LINE__;
    }
    return 0;
}

static void reverse(register int *v, size_t n)
{
    int spare[8];
#pragma acc declare create(spare)
    size_t i;
#pragma acc parallel loop
    for (i = 0; i < n; i++) spare[i] = v[i];
#pragma acc parallel loop
    for (i = 0; i < n; i++) v[i] = spare[n - 1 - i];
}

int main(void)
{
    int v[8] = {0, 1, 2, 3, 4, 5, 6, 7}, i, *host = v;
    register double sum = 0;
    printf("%d %s:%d\n", leave_early(v, 8), __FILE__, __LINE__);
    if (v[0]) SCALE(v, 8); else puts("skipped");
    if (v[0])
#pragma acc data copy(v) if(v[1])
#pragma acc host_data use_device(v) if_present
        printf("%d\n", acc_hostptr(v) == host);
    else
        puts("skipped");
    reverse(v, 8);
#pragma acc serial
    {}
#pragma acc parallel loop reduction(+:sum)
    for (i = 0; i < 8; i++) sum += v[i] * (i + 1);
    printf("%g %d\n", sum, __LINE__);
    return 0;
}
