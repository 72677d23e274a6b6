/* A 7 by 7 convolution of an image. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int rows = SIZE(6007, 211), cols = SIZE(8009, 307);
    float *restrict in = NEW(float, rows * cols), *restrict out = NEW(float, rows * cols), weight[7][7];
    for (int k = 0; k < rows * cols; k++)
        in[k] = noise(k);
    for (int k = 0; k < 49; k++)
        weight[k / 7][k % 7] = noise(k + 1);
#pragma acc data copyin(in[0:rows * cols], weight) copy(out[0:rows * cols])
    while (timing()) {
#pragma acc parallel loop collapse(2)
        for (int r = 3; r < rows - 3; r++)
            for (int c = 3; c < cols - 3; c++) {
                float sum = 0;
                for (int i = -3; i <= 3; i++)
                    for (int j = -3; j <= 3; j++)
                        sum += weight[i + 3][j + 3] * in[(r + i) * cols + c + j];
                out[r * cols + c] = sum;
            }
    }
    CHECK(out, rows * cols);
}
