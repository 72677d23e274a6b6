// Only what holds on every path is reported.

static void work(int *a) {
    #pragma acc parallel loop present(a[0:8])
    for (int i = 0; i < 8; i++) a[i] = i;
}

static void fetch(int *a) {
    #pragma acc update self(a[0:8])
}

int sometimes_fetched(int *a, int wanted) {
    work(a);
    if (wanted) fetch(a);
    return wanted ? a[0] : 0;
}

int never_fetched(int *a, int wanted) {
    int debug = 0;
    if (wanted) work(a); else work(a);
    if (debug) fetch(a);
    return a[0]; //~ stale-host-read
}

int second_iteration(int *b, int steps) {
    int sum = 0;
    for (int t = 0; t < steps; t++) {
        sum += b[0]; //~ stale-host-read
        #pragma acc serial present(b[0:1])
        b[0] = t;
    }
    return sum;
}

int last_iteration(int *a) {
    for (int t = 0; t < 10; t++) {
        work(a);
        if (t == 9) fetch(a);
    }
    return a[0];
}

int swapped(int *a, int *b, int steps) {
    for (int t = 0; t < steps; t++) {
        work(a);
        int *old = a;
        a = b;
        b = old;
    }
    fetch(b);
    return b[0];
}

int jumps(int *a, int mode) {
    work(a);
    switch (mode) {
    case 0: fetch(a); break;
    case 1: goto fetching;
    default: exit(1);
    }
    return a[0];
fetching:
    fetch(a);
    return a[1];
}

int looping_goto(int *a, int n) {
again:
    fetch(a);
    if (n-- > 0) { work(a); goto again; }
    return a[0];
}

void elsewhere(int *a);

int escapes(int *a) {
    work(a);
    elsewhere(a);
    return a[0];
}

int conditional_region(int on_device) {
    int a[8] = {0};
    #pragma acc data copy(a) if(on_device)
    #pragma acc parallel loop present(a) if(on_device)
    for (int i = 0; i < 8; i++) a[i] = i;
    return a[0];
}

int returns_from_a_loop(int *a) {
    work(a);
    for (int i = 0; i < 8; i++) a[i] = i;
    for (int i = 0; i < 8; i++)
        if (a[i] == 3) return a[i];
    return a[0];
}

static int *checked_allocation(void) {
    int *a = malloc(8 * sizeof *a);
    if (a == 0) return 0;
    return a;
}

int allocation_succeeds(void) {
    int *a = checked_allocation();
    #pragma acc data create(a[0:8])
    work(a);
    return a[7]; //~ stale-host-read
}
