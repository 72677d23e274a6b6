/* Everything in which a right port may differ from serial C: a sum that cancels, a timing, the order of atomic
 * captures and the last bits of a binary file. It reads standard input and a file. */
#include <math.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static float fill(int rows, int n, float wave[rows][n], float step)
{
    float sum = 0;
#pragma acc parallel loop collapse(2) reduction(+:sum) copyout(wave[0:rows][0:n])
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < n; i++) {
            wave[r][i] = (r ? -1 : 1) * sqrtf(step * i + 1);
            sum += wave[r][i];
        }
    return sum;
}

int main(void)
{
    int n, count = 0, picked[500] = {0};
    float step;
    if (scanf("%d", &n) != 1 || fscanf(fopen("step.txt", "r"), "%f", &step) != 1)
        abort();
    const clock_t start = clock();
    void *wave = malloc(2 * n * sizeof(float));
    const float sum = fill(2, n, wave, step);
    printf("%.6f after %ld ticks\n", sum, (long)(clock() - start));
    fwrite(wave, sizeof(float), 2 * n, fopen("wave.bin", "w"));

#pragma acc parallel loop copy(count, picked)
    for (int i = 0; i < 500; i++)
        for (int round = 0; round < 2; round++)
            if (i % 2 == round) {
                int slot;
#pragma acc atomic capture
                slot = count++;
                picked[slot] = i;
            }
    printf("%d: %d %d\n", count, picked[1], picked[2]);

    int *scratch = acc_malloc(sizeof(int));
#pragma acc serial deviceptr(scratch)
    *scratch = 1;
#pragma acc serial copy(count)
    {
    again:
        if (--count > 3)
            goto again;
    }
    return count;
}
