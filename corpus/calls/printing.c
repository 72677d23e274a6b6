// Kernels print and assert. Lines from parallel iterations come in any order, so those here are all alike.
// kernel: a work-group per i; the sum over j is a group reduction
// kernel: one work-item
#include <assert.h>
#include <stdio.h>

#define N 64

static int half(int k) {
    assert(k % 2 == 0);
    if (k == 10)
        printf("%s: %5.2f%% %ld %c|%-*d|%.*e\n", k > 5 ? "large" : "small", k / 3.0f, -(1L << 40), 'x', 4, -k, 2, 1e-300);
    return k / 2;
}

int main(void) {
    static int table[N][N], sums[N];
    char name[] = "a row";
    #pragma acc parallel loop gang copyout(table, sums)
    for (int i = 0; i < N; i++) {
        if (i < 3)
            puts(name);
        int sum = 0;
        #pragma acc loop vector reduction(+:sum)
        for (int j = 0; j < N; j++)
            sum += table[i][j] = i + j;
        assert(sum > 0);
        sums[i] = sum;
    }
    printf("between\n");
    #pragma acc kernels
    for (int i = 0; i < 8; i++) {
        sums[i] += half(2 * i);
        fprintf(stdout, "%d %zu %#x", sums[i], sizeof table, i);
        putchar('\n');
    }
}
