/* Every clause of the data directives and host_data. Stale copies show what moved (warnings allowed). */
#include "check.h"

struct view {
    int *values;
};

static void add(int *on_device, int amount)
{
#pragma acc parallel loop deviceptr(on_device)
    for (int i = 0; i < N; i++)
        on_device[i] += amount;
}

int main(void)
{
    int in[N], held[N], both[N], out[N], work[N], absent[N], yes = 1, no = 0;
    struct view view = {held}, *indirect = &view;
    fill(in, 100);
    fill(held, 1000);
    fill(both, 0);

#pragma acc enter data copyin(absent) if(no)
#pragma acc enter data copyin(held, view) create(zero: work) attach(view.values) wait async(1)
#pragma acc enter data create(held) wait(1)
    CHECK(acc_is_present(work, sizeof work) && !acc_is_present(absent, sizeof absent));
    int *raw = acc_deviceptr(held);

#pragma acc data copyin(in) copy(both) copyout(out) create(work) no_create(absent) present(view) deviceptr(raw) \
    attach(view.values) default(present) if(yes) wait(1) device_type(*) async(2)
    {
#pragma acc parallel loop async(2)
        for (int i = 0; i < N; i++) {
            both[i] += 1 + work[i];
            out[i] = in[i]++ + view.values[i] - raw[i];
        }
        CHECK(!acc_is_present(absent, sizeof absent));
    }
#pragma acc wait(2)
    CHECK(counts_from(in, 100) && counts_from(both, 1) && counts_from(out, 100));

#pragma acc host_data use_device(held) if(yes)
    add(held, 1);
#pragma acc host_data use_device(indirect->values)
    {
        CHECK(indirect->values == raw);
        add(indirect->values, 1);
    }
    const int *const host_held = held, *const host_absent = absent;
#pragma acc host_data use_device(held) if(no)
    CHECK(held == host_held);
#pragma acc host_data use_device(absent) if_present
    CHECK(absent == host_absent);

#pragma acc update self(held) if(no)
    CHECK(counts_from(held, 1000));
#pragma acc update host(held[1:2]) self(absent) if_present
    CHECK(held[0] == 1000 && held[1] == 1003 && held[2] == 1004 && held[3] == 1003);
    fill(held, 2000);
#pragma acc update device(held) wait(2) device_type(*) async(3)
#pragma acc wait(3)
    add(raw, 5);

    /* `held` was entered twice, so only `finalize` ends it in one step. */
#pragma acc exit data delete(work) if(no)
    CHECK(acc_is_present(work, sizeof work));
#pragma acc exit data detach(view.values)
#pragma acc exit data copyout(view, held) delete(work) finalize wait async(4)
#pragma acc wait(4)
    CHECK(counts_from(held, 2005) && view.values == held);
    CHECK(!acc_is_present(held, sizeof held) && !acc_is_present(work, sizeof work));
    puts("done");
    return 0;
}

// kernel: a work-item per i
// kernel: a work-item per i
