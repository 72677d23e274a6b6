/* Code outside a gang loop runs once in each gang, and scalars in no clause are private to the region. The expected
   output is OpenACC's, not serial C's (warnings allowed). */
#include <stdio.h>

int main(void)
{
    int gangs = 0, visits = 0, scalar = 1, out[40], on_device = 0;
#pragma acc parallel num_gangs(7) reduction(+:gangs)
    gangs += 1;
#pragma acc parallel num_gangs(2, 3) copy(visits)
    {
#pragma acc atomic
        visits++;
        scalar = 5;
#pragma acc loop gang
        for (int i = 0; i < 40; i++)
            out[i] = scalar + i;
    }
    printf("%d %d %d %d\n", gangs, visits, scalar, out[39]);

#pragma acc serial if(on_device)
    {
        scalar = 9;
        out[0] = scalar;
    }
    printf("%d %d\n", scalar, out[0]);
    return 0;
}

// kernel: a work-item per gang; gangs is reduced across the grid
// kernel: a work-item per gang2
// kernel: a work-item per i
// kernel: one work-item
