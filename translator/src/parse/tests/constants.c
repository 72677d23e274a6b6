/* Facts about types and constants. GCC and the typer must both find that each holds. */
#ifdef __GNUC__
#define HOLDS(...) _Static_assert(__VA_ARGS__, #__VA_ARGS__)
#else
#define HOLDS(...) do { int holds = (__VA_ARGS__); } while (0)
#endif
#define IS(type, value) HOLDS(_Generic((value), type: 1, default: 0))
#define AT(type, member) __builtin_offsetof(type, member)

struct padded { char c; double d; short s; };
struct __attribute__((packed)) tight { char c; double d; };
typedef struct { char c; int i; } __attribute__((packed)) tight_after;
struct members { char c; int i __attribute__((aligned(16))), j; _Alignas(double) char k; int p __attribute__((packed)); };
typedef double wide __attribute__((aligned(32)));
struct of_wide { char c; wide w; };
#pragma pack(push, 2)
struct by_pragma { char c; double d; };
#pragma pack(pop)
struct bits { unsigned a : 3, b : 30; char c; int : 0; char d; long e : 40; };
struct nested { int n; union { float f; struct { short lo, hi; }; }; double rest[]; };
enum small { NONE, SOME = 5, MORE };
enum __attribute__((packed)) byte { LOW = -1, HIGH = 100 };
typedef int count;

void layout(void)
{
    HOLDS(sizeof(struct padded) == 24 && AT(struct padded, s) == 16);
    HOLDS(sizeof(struct tight) == 9 && sizeof(tight_after) == 5);
    HOLDS(AT(struct members, i) == 16 && AT(struct members, j) == 20 && AT(struct members, k) == 24);
    HOLDS(AT(struct members, p) == 25 && _Alignof(struct members) == 16);
    HOLDS(AT(struct of_wide, w) == 32 && sizeof(struct by_pragma) == 10);
    HOLDS(AT(struct bits, c) == 8 && AT(struct bits, d) == 12 && sizeof(struct bits) == 24);
    HOLDS(AT(struct nested, hi) == 6 && AT(struct nested, rest[2]) == 24 && sizeof(struct nested) == 8);
    HOLDS(MORE == 6 && sizeof(enum small) == 4 && sizeof(enum byte) == 1);
    HOLDS(sizeof(int (*[3])[5]) == 24 && sizeof(*(int (*)[5][2])0) == 40);
}

void literals(void)
{
    IS(long, 2147483648);
    IS(unsigned, 0x80000000);
    IS(unsigned long long, 1llu);
    IS(float, 0x1p-2f);
    IS(float _Complex, 2.0if);
    HOLDS(010 == 8 && 0b11 == 3 && (int)0x1.8p3 == 12 && (int)1e2f == 100);
    HOLDS('\e' == 27 && '\x41' == 'A' && '\101' == 'A' && 'ab' == 0x6162 && L'\u00e9' == 0xe9);
    HOLDS(sizeof "a\0b" "\u00e9" == 6 && sizeof L"ab" == 12 && sizeof 'a' == 4 && sizeof __func__ == 9);
}

void conversions(struct bits b, const float f, char c, unsigned u, double *p, double _Complex z, enum small e)
{
    IS(int, b.a - 1);
    IS(int, -c);
    IS(unsigned, e + 0);
    IS(unsigned, u + c);
    IS(long, u + 1L);
    IS(int, c << 1L);
    IS(float, f * 2);
    IS(double, c ? f : 1.0);
    IS(long, p - p);
    IS(double *, 1 + p);
    IS(double, 1[p]);
    IS(double *, c ? (void *)0 : p);
    IS(double _Complex, z * f);
    IS(double, __imag__ z);
    IS(float, __builtin_sqrtf(1));
    IS(long, c ?: 2L);
    IS(float, ({ int unused; f; }));
    HOLDS(-1 > 1u && (unsigned char)257 == 1 && -7 / 2 == -3);
}

void extensions(int count, int a$b, int été)
{
    count = count * 2;
    typedef short local;
    typeof(local *) pointer;
    __typeof__(été) same;
    __auto_type inferred = 1.5f;
    static implicit;
    static __thread __int128 huge;
    __float128 precise;
    void *label = &&end;
    IS(short *, pointer);
    IS(int, same + implicit + a$b);
    IS(float, inferred);
    HOLDS(__builtin_types_compatible_p(typeof(count), const int) && __alignof__(inferred) == 4);
    switch (count) {
    case 1 ... 3:
        __attribute__((fallthrough));
    case 4:
        int declared = 0;
    }
    __asm__ volatile("" : "+r"(count));
    goto *label;
end:
}

old_style(a, text, n)
    char *text;
    double a[];
{
    int lengths[] = {1, [5] = 2, 3}, grid[][2] = {1, 2, 3}, ranged[] = {[2 ... 4] = 1};
    char words[][4] = {"one", "two"}, braced[] = {"four"};
    struct padded records[] = {1, 2.0, 3, [2].d = 4.0, 5, 6};
    IS(double *, a);
    IS(int, n);
    HOLDS(sizeof lengths == 28 && sizeof grid == 16 && sizeof ranged == 20);
    HOLDS(sizeof words == 8 && sizeof braced == 5 && sizeof records == 4 * 24);
    return 0;
}
