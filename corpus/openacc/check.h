/* The cases here state what OpenACC requires, and print whatever does not hold. */
#include <openacc.h>
#include <stdio.h>

#define CHECK(fact) ((fact) ? (void)0 : (void)printf("line %d: %s is false\n", __LINE__, #fact))

enum { N = 64 };

static inline void fill(int *values, int first)
{
    for (int i = 0; i < N; i++)
        values[i] = first + i;
}

static inline int counts_from(const int *values, int first)
{
    for (int i = 0; i < N; i++)
        if (values[i] != first + i)
            return 0;
    return 1;
}
