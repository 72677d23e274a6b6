typedef struct { double x, v; } particle;
struct field;

extern double gravity;
extern int hits[];

struct field *field_new(double strength);
void set_drag(double drag);
#pragma acc routine seq
double square(double x);
void advance(particle *p, const struct field *field, double dt);
void fill_row(int n, double row[n], int seed);
int wrap(int i);
