/* Every clause of parallel, serial and kernels. Stale copies show where each ran (warnings allowed). */
#include "check.h"

struct view {
    int *values;
};

int main(void)
{
    int in[N], held[N], both[N], out[N], work[N], absent[N], yes = 1, no = 0, offset = 5, scratch = -1, sum = 0;
    struct view view = {held};
    fill(in, 100);
    fill(held, 1000);
    fill(both, 0);
#pragma acc enter data copyin(held, view)
    int *raw = acc_deviceptr(held);

#pragma acc parallel copyin(readonly: in) copy(both) copyout(zero: out) create(zero: work) no_create(absent) \
    present(view) attach(view.values) deviceptr(raw) firstprivate(offset) private(scratch) reduction(+:sum) \
    default(none) if(yes) self(no) wait async(1) num_gangs(4) num_workers(2) device_type(*) vector_length(32)
#pragma acc loop gang worker vector
    for (int i = 0; i < N; i++) {
        scratch = in[i] + work[i] + offset;
        both[i] += offset < 0 ? absent[i] : 1;
        out[i] += scratch + view.values[i] - raw[i];
        sum += i;
    }
#pragma acc wait(1)
    CHECK(counts_from(both, 1) && counts_from(out, 105) && sum == 2016 && scratch == -1);

#pragma acc serial copyin(in) copy(both) copyout(out) create(work) no_create(absent) present(view) \
    attach(view.values) deviceptr(raw) firstprivate(offset) private(scratch) reduction(+:sum) \
    default(present) if(yes) self(no) wait(1) device_type(nvidia) async(2) device_type(*) async(2)
    {
#pragma acc atomic read
        offset = both[5];
        for (int i = 0; i < N; i++) {
            scratch = work[i] = in[i] + offset;
            both[i] += offset < 0 ? absent[i] : 1;
            out[i] = scratch + view.values[i] - raw[i];
            sum += i;
        }
    }
#pragma acc wait(2)
    CHECK(counts_from(both, 2) && counts_from(out, 106) && sum == 4032 && scratch == -1 && offset == 5);

#pragma acc kernels pcopyin(in) present_or_copy(both) copy(offset) copyin(no) copyout(out) create(work) \
    no_create(absent) present(view) attach(view.values) deviceptr(raw) default(none) if(yes) self(!yes) wait async \
    device_type(host) num_gangs(1) device_type(*) num_gangs(8) num_workers(4) vector_length(64)
    {
#pragma acc loop independent
        for (int i = 0; i < N; i++)
            work[i] = in[i] + view.values[i] - raw[i];
        offset = 7;
        for (int i = 0; i < N; i++) {
            both[i] += no ? absent[i] : 1;
            out[i] = work[i] + offset;
        }
    }
#pragma acc wait
    CHECK(counts_from(both, 3) && counts_from(out, 107) && offset == 7);

    /* `self` and a false `if` run on the host's copy. */
#pragma acc serial loop self(yes) present(held)
    for (int i = 0; i < N; i++)
        held[i] += 1;
#pragma acc kernels loop if(no) present(held)
    for (int i = 0; i < N; i++)
        held[i] += 1;
    CHECK(counts_from(held, 1002));
#pragma acc exit data copyout(held) delete(view)
    CHECK(counts_from(held, 1000));
    puts("done");
    return 0;
}

// kernel: a work-item per i; sum is reduced across the grid
// kernel: one work-item
// kernel: a work-item per i
// kernel: one work-item
// kernel: a work-item per i
// kernel: one work-item
// kernel: a work-item per i
