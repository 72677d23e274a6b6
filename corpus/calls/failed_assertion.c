// More assertions fail than the buffer of messages holds. The first ends the program.
// fails: Assertion `v[i] % 7 != 3' failed.
// kernel: a work-item per i
#include <assert.h>

int main(void) {
    static int v[1 << 20];
    #pragma acc parallel loop
    for (int i = 0; i < 1 << 20; i++) {
        v[i] = i / 2 * 7 + 3;
        assert(v[i] % 7 != 3);
    }
}
