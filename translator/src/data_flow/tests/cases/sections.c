// Parts of arrays.

int halves(void) {
    int a[20] = {0}, sum = 0;
    #pragma acc enter data copyin(a)
    #pragma acc parallel loop
    for (int i = 0; i < 20; i++) a[i] = i;
    #pragma acc update self(a[0:10])
    #pragma acc exit data delete(a)
    for (int i = 0; i < 10; i++) sum += a[i];
    for (int i = 0; i < 20; i++) sum += i < 10 ? a[i] : 0;
    for (int i = 0; i < 20; i++) {
        if (i == 10) break;
        sum += a[i];
    }
    return sum + a[10]; //~ stale-host-read
}

int interleaved(int n) {
    struct Pair { int x, y; } *p = malloc(n * sizeof *p);
    int sum = 0;
    #pragma acc parallel loop copyin(p[0:n])
    for (int i = 0; i < n; i++) p[i].x = i;
    for (int i = 0; i < n; i++) sum += p[i].y;
    for (int i = 0; i < n; i++) sum += p[i].x; //~ stale-host-read
    return sum;
}

int border(int n) {
    int *a = malloc(n * sizeof *a);
    #pragma acc parallel loop copyout(a[0:n])
    for (int i = 1; i < n - 1; i++) a[i] = i;
    int inside = a[1];
    return inside + a[n - 1]; //~ uninitialized-read
}

void stencil(int n) {
    int *a = malloc((n + 1) * sizeof *a), *b = malloc(n * sizeof *b);
    #pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n])
    for (int i = 0; i < n; i++) {
        b[i] = i > 0 ? a[i - 1] : 0;
        for (int j = 0; j < i; j++) b[i] += a[i - 1];
    }
    #pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n])
    for (int i = 0; i < n; i++) b[i] = a[i + 1]; //~ outside-section
    #pragma acc parallel loop copyout(b[1:n - 1])
    for (int i = n - 1; i >= 0; i--) b[i] = 0; //~ outside-section
}

int tiles(int n, int m) {
    int *a = malloc(n * m * sizeof *a), sum = 0;
    #pragma acc data create(a[0:n * m])
    for (int t = 0; t < n; t++) {
        #pragma acc parallel loop
        for (int i = 0; i < m; i++) a[t * m + i] = i;
        #pragma acc update self(a[t * m:m])
        sum += a[t * m];
    }
    return sum + a[0];
}

int interior(void) {
    int a[8][8] = {0};
    #pragma acc parallel loop copyin(a)
    for (int i = 1; i < 7; i++)
        for (int j = 1; j < 7; j++) a[i][j] = i;
    int edges = a[0][4] + a[4][0] + a[4][7];
    return edges + a[4][4]; //~ stale-host-read
}

int scattered(int n, const int *key) {
    int bins[8] = {0};
    #pragma acc parallel loop copyin(bins, key[0:n])
    for (int i = 0; i < n; i++) {
        #pragma acc atomic
        bins[key[i]]++;
    }
    int sum = bins[0];
    for (int i = 0; i < 8; i++) sum += bins[i]; //~ stale-host-read
    return sum;
}
