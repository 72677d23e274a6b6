// What is and is not on the device.

struct Track { int length, *samples; };

static void partly(void) {
    int a[30] = {0};
    #pragma acc data copy(a[0:10]) copy(a[20:10])
    {
        #pragma acc update self(a[2:3])
        #pragma acc update self(a[5:10]) //~ partly-present
    }
}

static void absent(int n) {
    int *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b), *c = malloc(n * sizeof *c);
    #pragma acc enter data create(a[0:n])
    #pragma acc exit data delete(a[0:n])
    #pragma acc update self(a[0:n]) if_present
    #pragma acc parallel loop present(a[0:n]) //~ not-present
    for (int i = 0; i < n; i++) a[i] = i;
    #pragma acc parallel loop default(present) //~ not-present
    for (int i = 0; i < n; i++) b[i] = i;
    #pragma acc update device(c[0:n]) //~ not-present
}

static void shallow(int n) {
    struct Track deep = {n, malloc(n * sizeof(int))}, flat = {n, malloc(n * sizeof(int))};
    #pragma acc parallel loop copyin(deep, flat) copyout(deep.samples[0:n])
    for (int i = 0; i < n; i++) {
        deep.samples[i] = i;
        flat.samples[i] = i; //~ shallow-copy
    }
}

static void look_up(int *codes, const int *mapped, const int *unmapped) {
    #pragma acc parallel loop copy(codes[0:8])
    for (int i = 0; i < 8; i++) {
        codes[i] = mapped[codes[i]];
        codes[i] = unmapped[codes[i]]; //~ unknown-extent
    }
}

static void allocate(int **pointer) { *pointer = malloc(32); }

static void unset(void) {
    int *work, *set;
    allocate(&set);
    #pragma acc enter data create(set[0:8], work[0:8]) //~ uninitialized-pointer
}

int main(int argc, char **argv) {
    int codes[8] = {0}, mapped[8] = {0}, unmapped[8] = {0};
    partly();
    absent(argc);
    shallow(argc);
    #pragma acc data copyin(mapped)
    look_up(codes, mapped, unmapped);
    unset();
}
