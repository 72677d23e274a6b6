/* The library's data routines. Stale copies show what moved (warnings allowed). */
#include "check.h"

static int a[N], b[N], seen[N];
static const size_t size = sizeof a;

static struct {
    int *values;
} view = {a};

static int device_counts_from(void *on_device, int first)
{
    acc_memcpy_from_device(seen, on_device, size);
    return counts_from(seen, first);
}

static int is_attached(void)
{
    void *pointer;
    acc_wait_all();
    acc_memcpy_from_device(&pointer, acc_deviceptr(&view), sizeof pointer);
    return pointer == acc_deviceptr(a);
}

static void lifetimes(void)
{
    fill(a, 1);
    void *on_device = acc_copyin(a, size);
    CHECK(on_device == acc_deviceptr(a) && acc_hostptr(on_device) == a && on_device != a && !acc_deviceptr(b));
    fill(a, 2);
    CHECK(acc_pcopyin(a, size) == on_device && acc_present_or_copyin(a, size) == on_device);
    CHECK(acc_create(a, size) == on_device && acc_pcreate(a, size) == on_device);
    CHECK(acc_present_or_create(a, size) == on_device && device_counts_from(on_device, 1));
    acc_delete(a, size);
    acc_copyout(a, size);
    CHECK(counts_from(a, 2) && acc_is_present(a, size));
    acc_copyout_finalize(a, size);
    CHECK(counts_from(a, 1) && !acc_is_present(a, size));

    acc_create(a, size);
    acc_create(a, size);
    acc_update_device(a, size);
    fill(a, 3);
    acc_update_self(a, size);
    acc_delete_finalize(a, size);
    CHECK(counts_from(a, 1) && !acc_is_present(a, size));
}

static void queued_lifetimes(void)
{
    acc_copyin_async(a, size, 1);
    acc_create_async(b, size, 1);
    acc_create_async(b, size, 1);
#pragma acc parallel loop present(a, b) async(1)
    for (int i = 0; i < N; i++)
        b[i] = ++a[i] + 10;
    acc_update_self_async(b, size, 1);
    acc_delete_finalize_async(b, size, 1);
    acc_copyout_async(a, size, 1);
    acc_wait(1);
    CHECK(counts_from(a, 2) && counts_from(b, 12) && !acc_is_present(a, size) && !acc_is_present(b, size));

    for (int count = 0; count < 3; count++)
        acc_create_async(a, size, 2);
    acc_update_device_async(a, size, 2);
    acc_delete_async(a, size, 2);
    acc_wait(2);
    fill(a, 4);
    acc_copyout_finalize_async(a, size, 2);
    acc_wait(2);
    CHECK(counts_from(a, 2) && !acc_is_present(a, size));
}

static void attachments(void)
{
    void **pointer = (void **)&view.values;
    acc_copyin(a, size);
    acc_copyin(&view, sizeof view);
    CHECK(!is_attached());
    acc_attach(pointer);
    acc_attach_async(pointer, 1);
    acc_detach(pointer);
    CHECK(is_attached());
    acc_detach_async(pointer, 1);
    CHECK(!is_attached());
    for (int is_queued = 0; is_queued < 2; is_queued++) {
        acc_attach(pointer);
        acc_attach(pointer);
        if (is_queued)
            acc_detach_finalize_async(pointer, 1);
        else
            acc_detach_finalize(pointer);
        CHECK(!is_attached());
    }
}

static void own_memory(void)
{
    void *first = acc_malloc(size), *second = acc_malloc(size);
    fill(b, 20);
    acc_memcpy_to_device(first, b, size);
    acc_memcpy_device(second, first, size);
    CHECK(device_counts_from(second, 20));
    fill(b, 30);
    acc_memcpy_to_device_async(first, b, size, 1);
    acc_memcpy_device_async(second, first, size, 1);
    acc_memcpy_from_device_async(seen, second, size, 1);
    acc_wait(1);
    CHECK(counts_from(seen, 30));

    acc_map_data(b, first, size);
    acc_memcpy_d2d(b, a, size, 0, 0);
    CHECK(acc_deviceptr(b) == first && device_counts_from(first, 2));
    acc_update_device(b, size);
    acc_memcpy_d2d_async(a, b, size, 0, 0, 1);
    acc_wait(1);
    acc_unmap_data(b);
    CHECK(device_counts_from(acc_deviceptr(a), 30) && !acc_is_present(b, size));
    acc_free(first);
    acc_free(second);
}

int main(void)
{
    lifetimes();
    queued_lifetimes();
    attachments();
    own_memory();
    puts("done");
    return 0;
}

// kernel: a work-item per i
