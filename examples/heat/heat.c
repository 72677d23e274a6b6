/* A library with no main. diffuse.rs calls its Rust port. */

/* Spreads heat along a rod for some pairs of steps. The two ends keep their temperature. */
void diffuse(int n, int pairs, double rate, double *restrict rod, double *restrict spare)
{
#pragma acc data copy(rod[0:n]) create(spare[0:n])
    for (int pair = 0; pair < pairs; pair++) {
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            spare[i] = i == 0 || i == n - 1 ? rod[i] : rod[i] + rate * (rod[i - 1] - 2 * rod[i] + rod[i + 1]);
#pragma acc parallel loop
        for (int i = 1; i < n - 1; i++)
            rod[i] = spare[i] + rate * (spare[i - 1] - 2 * spare[i] + spare[i + 1]);
    }
}

/* The highest temperature. */
double hottest(int n, const double *rod)
{
    double most = 0;
#pragma acc parallel loop reduction(max:most) copyin(rod[0:n])
    for (int i = 0; i < n; i++)
        most = rod[i] > most ? rod[i] : most;
    return most;
}
