/* Every clause of declare and routine. Stale copies show which one a routine saw (warnings allowed). */
#include "check.h"

int scale = 3, shift, resident[N], linked[N];
#pragma acc declare copyin(scale) create(shift) device_resident(resident) link(linked)

#pragma acc routine seq nohost
int place_on_device(void)
{
    return 1;
}

#pragma acc routine seq device_type(*) bind(place_on_device)
int place(void)
{
    return 0;
}

#pragma acc routine vector
static int sum_of_linked(void)
{
    int sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int i = 0; i < N; i++)
        sum += linked[i];
    return sum;
}

static int weight(void);
#pragma acc routine(weight) worker
static int weight(void)
{
    int total = 0;
#pragma acc loop worker reduction(+:total)
    for (int i = 0; i < 2; i++)
        total += sum_of_linked();
    return total;
}

#pragma acc routine gang
static void prepare(void)
{
#pragma acc loop gang
    for (int i = 0; i < N; i++)
        resident[i] = i + scale * shift + weight() + place();
}

static void combine(const int *in, int *both, int *out, const int *held, const int *raw)
{
#pragma acc declare copyin(in[0:N]) copy(both[0:N]) copyout(out[0:N]) present(held[0:N]) deviceptr(raw)
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        both[i] += in[i] - i;
        out[i] = resident[i] + held[i] - raw[i];
    }
    CHECK(acc_is_present(both, N * sizeof *both) && counts_from(both, 0));
}

int main(void)
{
    int in[N], both[N], out[N], held[N];
    fill(in, 100);
    fill(both, 0);
    fill(held, 7);
    fill(linked, 0);
    scale = -1;
    shift = 10;
#pragma acc update device(shift)

    CHECK(acc_is_present(&scale, sizeof scale) && !acc_is_present(linked, sizeof linked));
#pragma acc data copyin(linked)
    {
        fill(linked, 500);
#pragma acc parallel num_gangs(4)
        prepare();
    }
    combine(in, both, out, held, acc_copyin(held, sizeof held));
    CHECK(counts_from(both, 100) && counts_from(out, 30 + 2 * 2016 + 1));
    CHECK(!acc_is_present(both, sizeof both) && place() == 0);
    puts("done");
    return 0;
}

// kernel: a work-item per i
// kernel: one work-item
