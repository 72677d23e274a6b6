// expect: 12 switch a parallel loop that the host cannot launch by itself
#include <stdio.h>

int main(int argc, char **argv)
{
    int v[50] = {0};
    (void)argv;
#pragma acc parallel copy(v)
    switch (argc) {
    case 1:
#pragma acc loop
        for (int i = 0; i < 50; i++)
            v[i] = i;
    }
    printf("%d\n", v[49]);
    return 0;
}

// kernel: one work-item
