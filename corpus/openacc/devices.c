/* Choosing, starting and stopping devices, and waiting for their queues (warnings allowed). */
#include "check.h"

static int values[N];

static void add_one(int queue)
{
#pragma acc parallel loop present(values) async(queue)
    for (int i = 0; i < N; i++)
        values[i] += 1;
}

static void fetch(int queue)
{
#pragma acc update self(values) async(queue)
}

static int runs_on_device(void)
{
    int answer;
#pragma acc serial copyout(answer)
    answer = acc_on_device(acc_device_not_host);
    return answer;
}

static void devices(void)
{
    const acc_device_t type = acc_get_device_type();
    CHECK(type != acc_device_host && type != acc_device_none && acc_get_num_devices(type) >= 1);
    acc_init(type);
    acc_init_device(0, type);
#pragma acc init device_type(default) device_num(0) if(type != acc_device_host)
    acc_set_device_num(0, type);
    CHECK(acc_get_device_num(type) == 0 && runs_on_device() && acc_on_device(acc_device_host));
    CHECK(acc_get_property(0, type, acc_property_memory) > 0 && *acc_get_property_string(0, type, acc_property_name));

    acc_set_device_type(acc_device_host);
    CHECK(acc_get_device_type() == acc_device_host && !runs_on_device());
#pragma acc set device_type(default) device_num(0) if(type != acc_device_host)
    CHECK(acc_get_device_type() == type);

    /* Shutting down ends the life of all data. */
    acc_copyin(values, sizeof values);
#pragma acc shutdown device_type(default) device_num(0) if(type == acc_device_host)
    CHECK(acc_is_present(values, sizeof values));
#pragma acc shutdown
    CHECK(!acc_is_present(values, sizeof values));
    acc_copyin(values, sizeof values);
    acc_shutdown(type);
    CHECK(!acc_is_present(values, sizeof values));
    acc_copyin(values, sizeof values);
    acc_shutdown_device(0, type);
    CHECK(!acc_is_present(values, sizeof values));
}

/* Each step adds one and fetches the result, so a wait that returns early leaves an old value. */
#define AWAITS(wait) (add_one(1), fetch(1), (void)(wait), CHECK(counts_from(values, ++steps)))
#define JOINS(wait) (add_one(1), wait, fetch(2), acc_wait(2), CHECK(counts_from(values, ++steps)))
#define POLLS(test) \
    add_one(1), fetch(1); \
    while (!(test)) \
        ; \
    CHECK(counts_from(values, ++steps))

static void queues(void)
{
    int steps = 0, some[] = {acc_async_sync, 1};
    fill(values, 0);
    acc_copyin(values, sizeof values);
    AWAITS(acc_wait(1));
    AWAITS(acc_wait_device(1, 0));
    AWAITS(acc_wait_all());
    AWAITS(acc_wait_all_device(0));
    AWAITS(acc_async_wait(1));
    AWAITS(acc_async_wait_all());
    AWAITS(CHECK(acc_wait_any(2, some) == 1));
    AWAITS(CHECK(acc_wait_any_device(2, some, 0) == 1));
    JOINS(acc_wait_async(1, 2));
    JOINS(acc_wait_device_async(1, 2, 0));
    JOINS(acc_wait_all_async(2));
    JOINS(acc_wait_all_device_async(2, 0));
    POLLS(acc_async_test(1));
    POLLS(acc_async_test_device(1, 0));
    POLLS(acc_async_test_all());
    POLLS(acc_async_test_all_device(0));

    acc_set_default_async(3);
    CHECK(acc_get_default_async() == 3);
#pragma acc set default_async(4)
    CHECK(acc_get_default_async() == 4);
    add_one(acc_async_noval);
#pragma acc wait(devnum: 0: queues: 4) async(5) if(steps > 0)
    fetch(5);
#pragma acc wait(queues: 5)
    CHECK(counts_from(values, steps + 1));
}

int main(void)
{
    devices();
    queues();
    puts("done");
    return 0;
}

// kernel: a work-item per i
// kernel: one work-item
