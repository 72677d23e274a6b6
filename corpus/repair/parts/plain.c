#include "plain.h"

extern const int scale;
extern double gamma;
int new(int);
int calls;

double sum_of_filled(int n)
{
    int values[8];
    calls = new(calls);
    return values[fill(n, values) - 1] * gamma + scale;
}

int offset(void) { return 5; }

double doubled(double x) { return 2 * x; }
