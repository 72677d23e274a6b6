/* Pointers in no clause. Each array ends at an unreadable page, so copying too much would crash. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#define PAGE 4096
#define N (PAGE / 4)

typedef struct { int length; int *values; } Series;

static int *guarded_page(void)
{
    char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
    return (int *)(pages + PAGE);
}

void smooth(int n, int m, const int *in, int *out)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        int left = i > 0 ? in[i - 1] : 0;
        if (i < m)
            out[i] = left + (i + 1 < n ? in[i + 1] : 0);
    }
}

void add(int n, const int *a, const int *b, int *sum)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        sum[i] = a[i] + b[i];
}

void negate(Series *series)
{
#pragma acc parallel loop
    for (int i = 0; i < series->length; i++)
        series->values[i] = -series->values[i];
}

int main(void)
{
    int *a = guarded_page(), *b = guarded_page();
    for (int i = 0; i < N; i++)
        a[i] = i % 17;
    smooth(N, N - 24, a, b + 24);
    smooth(0, 0, a - 1, NULL);
    printf("%d %d\n", b[24], b[N - 1]);
    add(N - 5, a, a + 5, b);
    add(N, b, b, b);
    printf("%d %d\n", b[0], b[N - 6]);
#pragma acc data copy(a[0:N])
    add(100, a + 100, a + 300, a + 500);
    Series series = {N - 8, a + 8};
    negate(&series);
    printf("%d %d %d\n", a[7], a[599], a[N - 1]);
    return 0;
}

// kernel: a work-item per i
// kernel: a work-item per i
// kernel: a work-item per i
