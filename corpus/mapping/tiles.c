/* Loads that a work-group shares go through local memory: products in any layout, all pairs, sliding windows and
   transposes. Each function runs at a size that takes the tiled kernel and at one that does not, and no size is a multiple of a tile. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { int x, y; short weight; } Point;

static long digest(const int *v, long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        sum += v[i] * (i % 13 + 1);
    return sum;
}

static int *numbers(long n, int modulus)
{
    int *v = malloc(n * sizeof *v);
    for (long i = 0; i < n; i++)
        v[i] = i * i / 7 % modulus - 3;
    return v;
}

/* The pointers may overlap, the sum is in memory, and the right operand is transposed. */
void update(int m, int n, int depth, const int *a, const int *b, int *c)
{
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < m; i++)
        for (int j = 1; j < n; j++) {
            const int *row = a + i * depth;
            c[i * n + j] *= 3;
            for (int k = 0; k < depth; k++)
                c[i * n + j] += row[k] * b[j * depth + k];
        }
}

void shortest_paths(int batches, int n, int depth, const int *restrict a, const int *restrict b, int *restrict via)
{
#pragma acc kernels
    for (int batch = 0; batch < batches; batch++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                int best = 1000, at = -1;
                for (int k = 0; k < depth; k++) {
                    int length = a[(batch * depth + k) * n + i] + b[k * n + j];
                    if (length < best) {
                        best = length;
                        at = k;
                    }
                }
                via[(batch * n + i) * n + j] = best * 100 + at;
            }
}

long attract(int n, const Point *restrict point, int *restrict pull)
{
    long total = 0;
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < n; i++) {
        int x = point[i].x, sum = i, nearest = 1 << 30;
#pragma acc loop seq
        for (int j = 0; j < n; j++) {
            if (j == i)
                continue;
            int dx = point[j].x - x, dy = point[j].y - point[i].y;
            sum += point[j].weight * dx;
            nearest = dx * dx + dy * dy < nearest ? dx * dx + dy * dy : nearest;
        }
        pull[i] = sum + nearest;
        total += nearest;
    }
    return total;
}

void convolve(int n, int taps, const int *restrict signal, const int *restrict tap, int *restrict out)
{
#pragma acc parallel loop copyin(signal[0:n + taps], tap[0:n]) copyout(out[0:n])
    for (int i = 0; i < n; i++) {
        int sum = 0;
#pragma acc loop reduction(+:sum)
        for (int j = 0; j <= i; j++)
            sum += signal[j] * tap[i - j];
        out[i] = sum;
    }
#pragma acc parallel loop copyin(signal[0:n + taps], tap[0:taps]) copy(out[0:n])
    for (int i = 0; i < n; i++)
        for (int k = 2; k < taps; k++)
            out[i] += signal[i + k] * tap[k];
}

void add_transpose(int m, int n, const int *restrict in, int *restrict out)
{
#pragma acc kernels
    for (int i = 0; i < m; i++)
        for (int j = 1; j < n; j++)
            out[j * m + i] += in[i * n + j] + i;
}

void classify(int n, int centres, const int *restrict v, int *restrict label)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        int least = 1 << 30, at = -1;
        for (int c = 0; c < centres; c++)
            if (abs(v[i] - 7 * v[c]) < least) {
                least = abs(v[i] - 7 * v[c]);
                at = c;
            }
        label[i] = at;
    }
}

int main(void)
{
    for (int scale = 0; scale < 2; scale++) {
        int m = scale ? 531 : 9, n = scale ? 503 : 11, depth = 37, count = scale ? 2711 : 40;
        int *a = numbers(3 * m * depth, 17), *b = numbers((m + n) * depth, 23), *c = numbers(m * n + 3 * 301 * 301, 5);
        update(m, n, depth, a, b, c);
        printf("%ld\n", digest(c, m * n));
        int *turned = numbers(m * n, 3);
        add_transpose(m, n, c, turned);
        printf("%ld\n", digest(turned, m * n));
        classify(m * n / 2, scale ? 259 : 5, c, turned);
        printf("%ld\n", digest(turned, m * n));
        shortest_paths(3, scale ? 301 : 7, depth, a, b, c);
        printf("%ld\n", digest(c, scale ? 3 * 301 * 301 : 3 * 7 * 7));

        Point *point = malloc(count * sizeof *point);
        for (int i = 0; i < count; i++)
            point[i] = (Point){i * 37 % 1009, i * 91 % 997, i % 5};
        long total = attract(count, point, c);
        printf("%ld %ld\n", total, digest(c, count));
        convolve(count, scale ? 301 : 9, a, b, c);
        printf("%ld\n", digest(c, count));
        free(a), free(b), free(c), free(turned), free(point);
    }
    return 0;
}

// kernel: a work-group per tile of 128 by 128 (i, j), with a_tile and b_tile in local memory
// kernel: a work-group per (i, j); the sum over k is a group reduction
// kernel: a work-group per tile of 128 by 128 (i, j), with a_tile and b_tile in local memory
// kernel: a work-item per (batch, i, j), lanes on j
// kernel: a work-group per tile of 512 i and slice of j, with point_tile in local memory
// kernel: a work-item per i combines the slices; total is reduced across the grid
// kernel: a work-item per i; total is reduced across the grid
// kernel: a work-group per tile of 1152 i and slice of j, with signal_tile and tap_tile in local memory
// kernel: a work-item per i combines the slices
// kernel: a work-group per i; the sum over j is a group reduction
// kernel: a work-group per tile of 1152 i and slice of k, with signal_tile and tap_tile in local memory
// kernel: a work-item per i combines the slices
// kernel: a work-item per i
// kernel: a work-group per tile of 32 by 32 (j, i), which transposes in in local memory
// kernel: a work-item per (i, j), lanes on i
// kernel: a work-group per tile of 512 i, with v_tile in local memory
// kernel: a work-item per i
