struct Box { int n; float *v; };
int length(void);

void shapes(int n, int step, unsigned long size, float *a, struct Box *box, int *counts)
{
    int k;
#pragma acc kernels
    {
        for (k = n - 1; 0 <= k; k = k - 2) //~ parallel
            a[k] = k;
        for (int i = 0; i != n; ++i) //~ parallel
            a[i] = i;
        for (int i = 0; i + 1 < n; i += step) //~ parallel
            a[i] = i;
        for (unsigned long i = size; i > 0; i += -1) //~ uncounted !uncountable-loop
            a[i - 1] = i++;
        for (int i = 0; i < n / 2.0; i++) //~ parallel
            a[i] = i;
        for (int i = 0; i < box->n; i++) //~ parallel
            box->v[i] = i;
        for (int i = 0; i < counts[0]; i++) //~ parallel
            counts[i + 1] = i;
        for (int i = 0; i < counts[0]; i++) //~ uncounted !uncountable-loop
            counts[i] = i;
        for (int i = 1; i < n; i *= 2) //~ uncounted !uncountable-loop
            a[i] = i;
        for (int i = 0; i < length(); i++) //~ uncounted !uncountable-loop
            a[i] = i;
        for (int i = 0, j = n; i < n; i++, j--) //~ uncounted !uncountable-loop
            a[i] = j;
        while (n-- > 0) //~ uncounted ?uncountable-loop
            for (int i = 0; i < n; i++) //~ parallel
                a[i] += 1;
    }
}

void jumps(int n, float *a)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) { //~ parallel
        switch (i % 3) {
        case 0:
            continue;
        case 1:
            break;
        default:
            goto next;
        }
        for (int j = 0; j < n; j++) //~ sequential
            if (a[i] > j)
                break;
    next:
        a[i] = 0;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        if (a[i] < 0)
            break; //~ !early-exit
#pragma acc serial loop
    for (int i = 0; i < n; i++) //~ sequential
        a[i] = 0;
}

void inductions(int n, int pitch, const char *image, int *restrict out)
{
    int k = 0;
#pragma acc kernels
    for (int i = 0; i < n; i++) { //~ parallel induction(image: pitch, k: 1)
        out[k++] = *image;
        image += pitch;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) { //~ parallel induction(k: -2) !carried-induction
        k -= 2;
        out[k] = i;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) //~ sequential !loop-dependence
        if (image[i])
            out[k++] = i;
}
