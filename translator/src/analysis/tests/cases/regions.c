int results(int n, const int *v)
{
    int found = 0, copied = 0, sum = 0, unused = 0;
#pragma acc parallel loop copy(copied)
    for (int i = 0; i < n; i++) //~ parallel private(found, unused) flag(copied: 1)
        if (v[i]) {
            found = 1; //~ !lost-result
            copied = 1;
            unused = 1;
        }
#pragma acc serial
    for (int i = 0; i < n; i++)
        sum += v[i]; //~ !lost-result
    return found + copied + sum;
}

void gangs(int n, float *a, float *b, float (*history)[n])
{
#pragma acc parallel
    {
#pragma acc loop
        for (int i = 0; i < n; i++)
            a[i] = i;
#pragma acc loop
        for (int i = 0; i < n; i++)
            a[i] *= 2;
#pragma acc loop
        for (int i = 1; i < n; i++) //~ parallel !gang-dependence
            b[i] = a[i - 1];
    }
#pragma acc parallel
    for (int t = 1; t < 10; t++) //~ sequential
#pragma acc loop gang
        for (int i = 1; i < n; i++) //~ parallel !gang-dependence
            history[t][i] = history[t - 1][i - 1];
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++) //~ parallel
        for (int j = 0; j <= i; j++) //~ parallel !triangular-collapse
            history[i][j] = 0;
}
