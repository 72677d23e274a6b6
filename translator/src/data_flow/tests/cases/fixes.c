// The `update` that `--fix` adds, and where it must not add one.

static int total(const int *values, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += values[i]; //~ stale-host-read + #pragma acc update self(a[0:n])
    return sum;
}

int before_a_call(int n) {
    int *a = malloc(n * sizeof *a), sum = 0;
    #pragma acc data create(a[0:n])
    for (int t = 0; t < 5; t++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) a[i] = t;
        sum += total(a, n);
    }
    return sum;
}

#define SIDE 2

int before_a_region(void) {
    int a[4 * SIDE] = {0}, sum = 0;
    #pragma acc enter data copyin(a, sum)
    a[3] = 1;
    #pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 8; i++) sum += a[i]; //~ stale-device-read + #pragma acc update device(a[0:4 * SIDE]) if_present
    return sum; //~ stale-host-read + #pragma acc update self(sum) if_present
}

int would_overwrite(void) {
    int a[8] = {0};
    #pragma acc enter data copyin(a)
    a[7] = 1;
    #pragma acc serial
    a[0] = 2;
    return a[0]; //~ stale-host-read
}

int length_has_changed(int n) {
    int *a = malloc(n * sizeof *a);
    #pragma acc enter data create(a[0:n])
    #pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = i;
    n *= 2;
    return a[0]; //~ stale-host-read
}
