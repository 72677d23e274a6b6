/* Each point finds the nearest of many centres. */
#include "../bench.h"

int main(int argc, char **argv)
{
    int n = SIZE(2000003, 20011), centres = SIZE(2003, 301);
    float *restrict x = NEW(float, n), *restrict y = NEW(float, n);
    int *restrict label = NEW(int, n);
    for (int i = 0; i < n; i++) {
        x[i] = (int)(1000 * noise(i));
        y[i] = (int)(1000 * noise(i + n));
    }
#pragma acc data copyin(x[0:n], y[0:n]) copyout(label[0:n])
    while (timing()) {
#pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            float least = 1e30f;
            int at = -1;
            for (int c = 0; c < centres; c++) {
                float distance = (x[i] - x[c]) * (x[i] - x[c]) + (y[i] - y[c]) * (y[i] - y[c]);
                if (distance < least) {
                    least = distance;
                    at = c;
                }
            }
            label[i] = at;
        }
    }
    CHECK(label, n);
}
