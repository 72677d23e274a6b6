/* Host code that is valid C, but that C++ rejects or reads differently. */
#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_ALIAS restrict
#define VALUE double complex
#define NEWEST(item) ((item).new)

typedef enum { false, true } bool;
typedef enum { RED, GREEN, BLUE } colour;
typedef struct node *node;
struct node {
    node next;
    struct place { int x, y; } place;
    enum { LEAF, BRANCH } kind;
    float weight;
    int new;
};

int total;
int total = 3;
static int later;
const int zero;
double acc = 0.5;
static double time = 2;

double halve();
static read_later() { return later; }
static int later = 7;

static int report(const char *name, double value)
{
    printf("%s %.12g\n", name, value);
}

static int compare(const int *a, const int *b) { return *a - *b; }

static double trace(int n, const double m[n][n], double scale[static 1]);

static void conversions(double x, int k)
{
    int *NO_ALIAS numbers = calloc(3, sizeof *numbers);
    const int *fixed = numbers;
    int *loose = fixed;
    unsigned char *bytes = "text";
    char *found = strchr("a=b", '=');
    void *cursor = numbers;
    cursor += sizeof(int);
    *(int *)cursor = -4;
    *(int *)(cursor + sizeof(int)) = -9;
    qsort(loose, 3, sizeof(int), compare);
    report(found, loose[0] + bytes[1] + (bytes == loose) + (fixed > 0));
    free(numbers);

    float third = 1.0f / 3, narrowed[] = {x, k, 1};
    report("overloads", sqrt(third) + pow(third, 2) + abs(x) + narrowed[0] + sizeof('a') + sizeof(k < 1));

    colour shade = k, shades[2] = {0, BLUE};
    _Bool flag = 0;
    bool own = k > 0;
    auto int at = 0;
    shade++;
    shades[at++] += 1;
    flag++;
    report("enums", shade-- + 10 * shades[0] + 100 * at + flag + own + true);

    VALUE z = 1 + 2 * I;
    float complex w = z * z;
    double real = z;
    real += w;
    report("complex", cimag(conj(w)) + real + cabs(z));
    printf("%"PRId64"\n", (int64_t)k);
}

static void initialisers(int k)
{
    struct node item = {.weight = k, .place.y = 2, .kind = 1, .new = 8};
    struct place origin = {.x = 1, .y = 2}, *moved = &(struct place){k, 5};
    int sparse[5] = {[3] = 4, [1] = 2}, *list = (int[]){k, k + 1, k + 2};
    char tight[2] = "ok";
    item.kind = item.kind - 1;
    report("initialisers", NEWEST(item) + (item.kind == LEAF) + origin.y + moved->y + sparse[3] + list[2] + tight[1]);

    switch (k) {
    case 0:;
        const int step = 2, pair[] = {step, 3};
        struct place corner = {4, 5};
        k += pair[1] + corner.y;
    case 1:
        k++;
    }
    if (k > 50)
        goto done;
    double share = k / 4.0;
    report("jumps", share);
done:
    return;
}

main()
{
    int n = 3;
    double (*m)[n] = malloc(n * sizeof *m), (*same)[n];
#pragma acc parallel loop collapse(2) copyout(m[0:n][0:n])
    for (int class = 0; class < n; class++)
        for (register int this = 0; this < n; this++)
            m[class][this] = class + this * acc * time;
    same = m;
    report("trace", trace(n, same, (double[]){2}));
    free(m);
    conversions(-2.5, 1);
    initialisers(0);
    report("old style", halve(3.0, 2) + twice(4) + total + zero + read_later());
    return 0;
}

static double trace(int n, const double m[n][n], double scale[static 1])
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += m[i][i] * scale[0];
    return sum;
}

double halve(x, times)
    double x;
{
    return x / (1 << times);
}

int twice(int x) { return 2 * x; }

// kernel: a work-item per (class, this), lanes on this
