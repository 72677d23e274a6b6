// The `acc_` routines and the C library.
#include <openacc.h>

int routines(int n) {
    int *a = malloc(n * sizeof *a);
    acc_create(a, n * sizeof *a);
    #pragma acc parallel loop present(a[0:n])
    for (int i = 0; i < n; i++) a[i] = i;
    acc_update_self_async(a, n * sizeof *a, 3);
    int sum = a[0]; //~ missing-wait
    acc_wait(3);
    sum += a[1];
    memset(a, 0, n * sizeof *a);
    #pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < n; i++) sum += a[i]; //~ stale-device-read
    acc_delete(a, n * sizeof *a);
    acc_update_device(a, sizeof *a); //~ not-present
    return sum;
}

void copied_by_the_host(int *out) {
    int a[8];
    #pragma acc parallel loop create(a)
    for (int i = 0; i < 8; i++) a[i] = i;
    memcpy(out, a, sizeof a); //~ stale-host-read
}

int device_addresses(int *values) {
    int a[8], sum = 0;
    acc_create(a, sizeof a);
    acc_memcpy_to_device(acc_deviceptr(a), values, sizeof a);
    #pragma acc parallel loop present(a) reduction(+:sum)
    for (int i = 0; i < 8; i++) sum += a[i];
    return sum;
}

void asks_first(void) {
    int a[8] = {0};
    if (acc_is_present(a, sizeof a)) acc_update_device(a, sizeof a);
}
