/* C's layouts and pointers on the device: narrow members, unions, bit-fields, punning, and pointers that may lead to
 * several arrays or to private ones. */
#include <stdio.h>
#include <stdlib.h>
#define N 203

typedef struct { unsigned char r, g, b; } Pixel;
typedef struct { double position[3]; int id; float mass; } Particle;
typedef struct { char tag; short count; double weight; _Bool is_live; long history[10]; } Mixed;
typedef union { double real; unsigned long bits; unsigned short parts[4]; } Either;
typedef struct { unsigned low : 3; int middle : 7; unsigned long wide : 40; _Bool flag : 1; } Fields;
typedef struct { double *first; int count; } View;

static Pixel pixels[N], flipped[N];
static Particle particles[N];
static Mixed mixed[N];
static Either either[N];
static Fields fields[N];
static double even[N], odd[N], results[N][4];
static float singles[N];

#pragma acc routine seq
static double sum(const double *first, const double *end)
{
    double total = 0;
    while (first != end)
        total += *first++;
    return total;
}

#pragma acc routine seq
static double *larger(double *a, double *b) { return *a > *b ? a : b; }

#pragma acc routine seq
static double split(double x, int *whole, const double *least)
{
    *whole = least && x < *least ? *least : x;
    return x - *whole;
}

#pragma acc routine seq
static Mixed aged(Mixed old, short by)
{
    old.count -= by;
    old.history[by % 10] = old.tag++;
    return old;
}

int main(void)
{
    for (int i = 0; i < N; i++) {
        pixels[i] = (Pixel){i, 2 * i, 3 * i};
        particles[i] = (Particle){{i, 0.5 * i, -1}, i, 2};
        mixed[i] = (Mixed){'a' + i % 20, -i, i / 8.0, i % 3, {i}};
        either[i].real = i + 0.25;
        fields[i] = (Fields){i % 8, i % 60 - 30, 1000003ul * i, i % 2};
        even[i] = i, odd[i] = N - i, singles[i] = i;
    }
    Mixed bias = {'x', -7, 0.5, 1, {[9] = 11}};
    signed char step = -3;
#pragma acc parallel loop copy(pixels, particles, mixed, either, fields, singles) copyout(flipped)
    for (int i = 0; i < N; i++) {
        flipped[N - 1 - i] = pixels[i];
        pixels[i].g += step;
        Particle copy = particles[i];
        copy.mass = sum(particles[i].position, particles[i].position + 3) + "device"[i % 6];
        particles[i] = copy;
        mixed[i] = aged(mixed[i], i);
        mixed[i].is_live ^= bias.is_live;
        mixed[i].weight += bias.weight + bias.count + bias.history[i % 10];
        either[i].parts[3] ^= 0x8000;
        Either local = {.bits = either[i].bits + (1ul << 52)};
        either[i].real = local.real;
        fields[i].wide += (int)fields[i].low++ + (fields[i].middle -= 40);
        fields[i].flag = fields[i].middle < 0;
        ((unsigned char *)singles)[4 * i + 3] |= 0x80;
    }
#pragma acc parallel loop copy(even, odd) copyout(results)
    for (int i = 0; i < N; i++) {
        double a[3] = {1, 2, i}, b[3] = {0}, *now = a, *next = b, own = 100, least = 3;
        for (int k = 0; k < i % 4; k++) {
            next[k] = now[2] + k, next[2] += 1;
            double *swap = now;
            now = next, next = swap;
        }
        int whole, other;
        double rest = split(i / 4.0, &whole, &least) + split(i / 2.0, &other, NULL);
        View view = {i % 2 ? now : &odd[i], 1 + i % 2};
        *larger(&even[i], &odd[i]) += 1000;
        *larger(&own, &even[i]) += 0.5;
        results[i][0] = sum(view.first, view.first + view.count);
        results[i][1] = whole + other + rest + own;
        results[i][2] = &results[i][2] - results[0];
        results[i][3] = sum(a, &a[3]) - sum(b, b + 3);
    }
    unsigned long hashes[7] = {0};
    for (int i = 0; i < N; i++) {
        long values[7] = {pixels[i].g + 3 * flipped[i].r + 5 * flipped[i].g + 7 * flipped[i].b,
                          2 * particles[i].mass + particles[i].id + singles[i],
                          mixed[i].tag + mixed[i].count + 8 * mixed[i].weight + mixed[i].is_live
                              + mixed[i].history[i % 10],
                          4 * either[i].real,
                          fields[i].low + 3 * fields[i].middle + (long)fields[i].wide + fields[i].flag,
                          2 * even[i] + 6 * odd[i],
                          4 * (results[i][0] + 3 * results[i][1] + 5 * results[i][2] + 7 * results[i][3])};
        for (int k = 0; k < 7; k++)
            hashes[k] = (hashes[k] * 31 + values[k]) % 1000003;
    }
    for (int k = 0; k < 7; k++)
        printf("%lu%c", hashes[k], k < 6 ? ' ' : '\n');
    return 0;
}

// kernel: a work-item per i
// kernel: a work-item per i
