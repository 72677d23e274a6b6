/* 8-bit pixels in and out. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int n = SIZE(400000009, 2000003);
    unsigned char *restrict in = NEW(unsigned char, n), *restrict out = NEW(unsigned char, n);
    for (int i = 0; i < n; i++)
        in[i] = 256 * noise(i);
#pragma acc data copyin(in[0:n]) copyout(out[0:n])
    while (timing()) {
#pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            int level = in[i] * 5 / 4 + 10;
            out[i] = level > 255 ? 255 : level;
        }
    }
    CHECK(out, n);
}
