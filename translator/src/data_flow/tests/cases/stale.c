// Reads of a copy that is out of date, or was never set.

int discarded(int n) {
    int *a = malloc(n * sizeof *a);
    #pragma acc parallel loop copyin(a[0:n])
    for (int i = 0; i < n; i++) a[i] = i;
    int first = a[0]; //~ stale-host-read
    return first + a[1];
}

int reduced_into_copyin(int n, const int *a) {
    int sum = 0, top = 0;
    #pragma acc data copyin(a[0:n], sum, top)
    {
        #pragma acc parallel loop reduction(+:sum) reduction(max:top)
        for (int i = 0; i < n; i++) {
            sum += a[i];
            if (a[i] > top) top = a[i];
        }
    }
    top++; //~ stale-host-read
    return sum; //~ stale-host-read
}

int inner_copy_moves_nothing(void) {
    int a[8] = {0};
    #pragma acc enter data copyin(a)
    #pragma acc parallel loop copy(a)
    for (int i = 0; i < 8; i++) a[i] = i;
    #pragma acc enter data copyin(a)
    #pragma acc exit data copyout(a)
    #pragma acc exit data delete(a)
    return a[3]; //~ stale-host-read
}

int finalize_copies(void) {
    int a[8] = {0};
    #pragma acc enter data copyin(a)
    #pragma acc enter data copyin(a)
    #pragma acc parallel loop
    for (int i = 0; i < 8; i++) a[i] = i;
    #pragma acc exit data copyout(a) finalize
    return a[3];
}

int clauses_add_up(void) {
    int a[8] = {0};
    #pragma acc parallel loop copyout(a) copyin(a)
    for (int i = 0; i < 8; i++) a[i] += i;
    return a[3];
}

void accumulates_into_copyout(int n) {
    int *y = malloc(n * sizeof *y), *z = malloc(n * sizeof *z), *scan = malloc(n * sizeof *scan);
    #pragma acc parallel loop copyout(y[0:n], z[0:n])
    for (int i = 0; i < n; i++) {
        y[i] += i; //~ uninitialized-read
        z[i] = 0;
        z[i] += i;
    }
    #pragma acc serial copyout(scan[0:n])
    {
        scan[0] = 1;
        for (int i = 1; i < n; i++) scan[i] = scan[i - 1] * 2;
    }
}

int overwritten(void) {
    int a[8] = {0};
    #pragma acc data copy(a)
    a[2] = 1;
    return a[2]; //~ stale-host-read
}

int private_scratch(void) {
    int scratch[2] = {0}, out[8];
    #pragma acc data copyin(scratch)
    #pragma acc parallel loop private(scratch) copyout(out)
    for (int i = 0; i < 8; i++) {
        scratch[0] = scratch[1] = i;
        out[i] = scratch[i % 2];
    }
    return scratch[0] + out[0];
}

static void set(int *row, int n) {
    for (int j = 0; j < n; j++) row[j] = j;
}

static void fill(int *a, int n) {
    #pragma acc parallel loop present(a[0:n * n])
    for (int i = 0; i < n; i++) set(a + i * n, n);
}

static int last(const int *values, int count) {
    return values[count - 1]; //~ stale-host-read
}

int through_calls(int n) {
    int *a = malloc(n * n * sizeof *a);
    #pragma acc data create(a[0:n * n])
    fill(a, n);
    return last(a, n * n);
}

void *allocate(int bytes);

void read_before_any_store(void) {
    double (*c)[16] = allocate(16 * sizeof *c);
    #pragma acc kernels copyout(c[0:16])
    for (int i = 0; i < 16; i++)
        for (int j = 0; j < 16; j++) {
            for (int k = 0; k < j - 1; k++) c[k][j] += 1;
            c[i][j] = 2 * c[i][j]; //~ uninitialized-read
        }
}
