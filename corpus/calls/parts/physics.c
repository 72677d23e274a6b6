#include <math.h>
#include "physics.h"

#define TERMS 3

struct field { double strength; };
typedef struct { struct { double linear, cubic; } drag; char is_on; } settings;

double gravity = 9.5;
int hits[4];
static const double weights[TERMS] = {0.5, 0.25, 0.125};
static settings current = {{0.1, 0.01}, 1};
static double scale = 2;
#pragma acc declare copyin(scale)

struct field *field_new(double strength) {
    static struct field only;
    only.strength = strength;
    return &only;
}

void set_drag(double drag) {
    current.drag.linear = drag;
    scale = 3;
    #pragma acc update device(scale)
}

double square(double x) { return x * x; }

static double helper(double v) {
    double sum = 0;
    #pragma acc loop seq
    for (int k = 0; k < TERMS; k++)
        sum += weights[k] * sqrt(fabs(v) + k);
    return current.is_on ? sum * current.drag.linear + v * current.drag.cubic : 0;
}

void advance(particle *p, const struct field *field, double dt) {
    p->v += dt * (field->strength * scale - gravity - helper(p->v));
    p->x += dt * p->v;
    #pragma acc atomic update
    hits[wrap((int)p->x)]++;
}

void fill_row(int n, double row[n], int seed) {
    for (int j = 0; j < n; j++)
        row[j] = seed + weights[j % TERMS];
}
