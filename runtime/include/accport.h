/* The calls that stand in for directives in host C. For example,
 *
 *     #pragma acc parallel loop copy(v[0:n])
 *     for (int i = 0; i < n; i++) v[i] *= factor;
 *
 * becomes
 *
 *     {
 *         ACCPORT_SITE(site, "scale.c:4", ACCPORT_SYNC);
 *         ACCPORT_MAP(site, ACCPORT_DATA("v", ACCPORT_COPY, v, {0, n, sizeof *v}));
 *         ACCPORT_LAUNCH(site, &scale_kernel, ACCPORT_ITEMS(n, 1, 1),
 *                        ACCPORT_MAPPED("v", v), ACCPORT_VALUE(int, n), ACCPORT_VALUE(float, factor));
 *     }
 *
 * A call that fails prints the site's position and the cause, and ends the program.
 *
 * This header includes none of the system's, so it may stand above a program's feature-test macros. */
#ifndef ACCPORT_H
#define ACCPORT_H

#include "accport_messages.h"

/* ---- Sites: one run of one directive ---- */

typedef struct accport_site accport_site;

/* Any other queue is the argument of `async`. A batched site's launches may still be running when it ends. So may an
 * overlapped one's, and what that copies out arrives when the next site ends. */
enum { ACCPORT_ASYNC = -1, ACCPORT_SYNC = -2, ACCPORT_BATCHED = -4, ACCPORT_OVERLAPPED = -5 };

/* `position` is "file:line". Like every name and position in this header, it is a string literal. The result is null
 * while the current device type is `host`, and calls that concern data or queues then do nothing. */
accport_site *accport_begin(const char *position, int queue);
/* Undoes the site's `accport_map` and frees its scratch memory, and waits if it is synchronous. Null does nothing. */
void accport_end(accport_site **site);

/* Declares a site that ends with the enclosing block, however control leaves it. */
#define ACCPORT_SITE(site, position, queue) ACCPORT_SITE_IF(site, 1, position, queue)
/* The site is null if the condition is false. */
#define ACCPORT_SITE_IF(site, condition, position, queue) \
    accport_site *site __attribute__((cleanup(accport_end), unused)) = (condition) ? accport_begin(position, queue) : 0

/* Whether compute constructs go to a device. They do not when the current device type is `host`. */
int accport_offloads(void);
/* Waits for the launches of batched sites. */
void accport_settle(void);

/* The current device, or whichever number is current. */
#define ACCPORT_CURRENT (-1)
/* Makes the site's work wait for `count` queues of a device, or for all of them if `count` is 0. */
void accport_wait(accport_site *site, int device, int count, const int *queues);
#define ACCPORT_WAIT(site, device, ...) accport_wait(site, device, ACCPORT_LIST(int, __VA_ARGS__))

/* `init`, `shutdown` and `set`, for one device type as the clause names it in lower case, or null for the current
 * type. `number` is null without a `device_num` clause, and `default_queue` without `default_async`. */
enum { ACCPORT_INIT, ACCPORT_SHUTDOWN, ACCPORT_SET };
void accport_device(const char *position, int verb, const char *type, const int *number, const int *default_queue);

/* ---- Data ---- */

enum {
    ACCPORT_COPY,
    ACCPORT_COPYIN,
    ACCPORT_COPYOUT,
    ACCPORT_CREATE,
    ACCPORT_PRESENT,
    ACCPORT_NO_CREATE,
    ACCPORT_DELETE,
    ACCPORT_ATTACH,
    ACCPORT_DETACH,
    /* These are added to an action with `|`. */
    ACCPORT_ZERO = 0x10,
    /* No clause asked for it. What is present is used as it is, and inferred sections that overlap become one. */
    ACCPORT_INFERRED = 0x20,
    ACCPORT_FINALIZE = 0x40,
    ACCPORT_IF_PRESENT = 0x80
};

/* `[first:count]` over elements of `size` bytes. */
typedef struct {
    long first, count;
    unsigned long size;
} accport_dimension;
/* The size of an element that is a pointer, and that the next dimension subscripts. */
#define ACCPORT_POINTER (~0ul)

typedef struct {
    const char *name;
    int action;
    const volatile void *base;
    /* Where `base` is stored, if its device copy is to be attached. */
    const volatile void *holder;
    /* They end at the first whose size is 0. */
    accport_dimension dimensions[8];
} accport_data;

/* The dimensions follow `base`. */
#define ACCPORT_DATA(name, action, base, ...) {name, action, base, 0, {__VA_ARGS__}}
/* The same for a pointer that lives in memory, as `s->a` does. ACCPORT_ATTACH and ACCPORT_DETACH need this form. */
#define ACCPORT_MEMBER(name, action, base, ...) {name, action, base, &(base), {__VA_ARGS__}}

/* Maps data until the site ends. Clauses of one call that name the same memory add up. */
void accport_map(accport_site *site, int count, const accport_data *data);
void accport_enter_data(accport_site *site, int count, const accport_data *data);
void accport_exit_data(accport_site *site, int count, const accport_data *data);
/* ACCPORT_COPYIN updates the device, and ACCPORT_COPYOUT the host. */
void accport_update(accport_site *site, int count, const accport_data *data);
/* `declare` at file scope, to be called from a constructor. Each device maps the data when it is first used. */
void accport_declare(const char *position, int count, const accport_data *data);

#define ACCPORT_MAP(site, ...) accport_map(site, ACCPORT_LIST(accport_data, __VA_ARGS__))
#define ACCPORT_ENTER_DATA(site, ...) accport_enter_data(site, ACCPORT_LIST(accport_data, __VA_ARGS__))
#define ACCPORT_EXIT_DATA(site, ...) accport_exit_data(site, ACCPORT_LIST(accport_data, __VA_ARGS__))
#define ACCPORT_UPDATE(site, ...) accport_update(site, ACCPORT_LIST(accport_data, __VA_ARGS__))
/* ACCPORT_MAP in the form of a declaration, since in C89 no statement may come before one. */
#define ACCPORT_DECLARE_LOCAL(site, ...) \
    const int site##_mapped __attribute__((unused)) = (ACCPORT_MAP(site, __VA_ARGS__), 1)
#define ACCPORT_DECLARE(position, ...) accport_declare(position, ACCPORT_LIST(accport_data, __VA_ARGS__))

/* `host_data use_device`. The result is `host` itself if the site is null, or if `if_present` and it is not. */
void *accport_use_device(accport_site *site, const char *name, const volatile void *host, int if_present);

/* Device memory until the site ends. It starts as a copy of `initial`, unless that is null. */
void *accport_scratch(accport_site *site, long count, unsigned long size, const volatile void *initial);

/* Whether `p[0:n]` and `q[0:m]` share no byte. */
int accport_apart(const volatile void *p, long p_bytes, const volatile void *q, long q_bytes);
#define ACCPORT_APART(p, n, q, m) accport_apart(p, (long)(n) * (long)sizeof *(p), q, (long)(m) * (long)sizeof *(q))
/* Whether two host pointers lead to different blocks of device memory. */
int accport_separately_mapped(accport_site *site, const volatile void *p, const volatile void *q);

/* ---- Kernels ---- */

/* A static constant. Its shaders follow docs/shader-interface.md. */
typedef struct {
    const char *name, *position;
    const char *source, *addressed_source;
    /* For each argument, the unit in bytes of its offset. */
    const unsigned *units;
    /* The most work-items that a launch may have, or 0. */
    unsigned item_limit;
} accport_kernel;

typedef struct {
    int kind;
    long sizes[3];
} accport_grid;

/* A size that only the device knows. */
#define ACCPORT_UNKNOWN (-__LONG_MAX__ - 1)
#define ACCPORT_SINGLE ((accport_grid){0, {1, 1, 1}})
/* Trip counts, with 1 for an axis that the kernel lacks. */
#define ACCPORT_ITEMS(x, y, z) ((accport_grid){1, {(long)(x), (long)(y), (long)(z)}})
#define ACCPORT_TEAMS(count, width) ((accport_grid){2, {(long)(count), (long)(width), 1}})
#define ACCPORT_GROUPS(count, size) ((accport_grid){3, {(long)(count), size, 1}})

typedef struct {
    int kind;
    const volatile void *pointer;
    unsigned long size;
    const char *name;
} accport_argument;

#define ACCPORT_VALUE(type, value) {0, (type[1]){value}, sizeof(type), 0}
/* The value of a variable that has an address. */
#define ACCPORT_VARIABLE(variable) {0, &(variable), sizeof(variable), 0}
/* The device's counterpart of a host address. */
#define ACCPORT_MAPPED(name, host) {1, host, 0, name}
#define ACCPORT_DEVICE(name, address) {2, address, 0, name}

/* The arguments are the kernel's parameters and then its reductions' targets. */
void accport_launch(accport_site *site, const accport_kernel *kernel, accport_grid grid, int count,
                    const accport_argument *arguments);
#define ACCPORT_LAUNCH(site, kernel, grid, ...) \
    accport_launch(site, kernel, grid, ACCPORT_LIST(accport_argument, __VA_ARGS__))

/* The same launch, by a function of a Rust port that holds the kernel. */
typedef struct {
    accport_site *site;
    accport_grid grid;
    int count;
    const accport_argument *arguments;
} accport_call;
#define ACCPORT_LAUNCH_BY(site, function, grid, ...) \
    function(&(accport_call){site, grid, ACCPORT_LIST(accport_argument, __VA_ARGS__)})

/* Waits for the device, and copies `size` bytes from an ACCPORT_MAPPED or ACCPORT_DEVICE address. */
void accport_fetch(accport_site *site, volatile void *target, unsigned long size, accport_argument from);
#define ACCPORT_FETCH(site, target, from) accport_fetch(site, &(target), sizeof(target), (accport_argument)from)

/* Zeroes `size` bytes at a device address. */
void accport_clear(accport_site *site, void *address, unsigned long size);

/* An empty buffer for the messages of the site's kernels. */
static __inline__ unsigned *accport_messages(accport_site *site)
{
    unsigned *buffer = (unsigned *)accport_scratch(site, ACCPORT_MESSAGE_WORDS, sizeof *buffer, 0);
    accport_clear(site, buffer, accport_message_bytes(0));
    return buffer;
}

/* Waits for the device, prints the buffer's messages, and empties it. */
static __inline__ void accport_print(accport_site *site, const char *position, unsigned *buffer)
{
    const accport_argument from = ACCPORT_DEVICE("messages", buffer);
    unsigned asked, *copy;
    accport_fetch(site, &asked, sizeof asked, from);
    if (!asked)
        return;
    copy = (unsigned *)__builtin_malloc(accport_message_bytes(asked));
    accport_fetch(site, copy, accport_message_bytes(asked), from);
    accport_print_buffer(position, copy);
    __builtin_free(copy);
    accport_clear(site, buffer, accport_message_bytes(0));
}

/* A count and an array. The elements are evaluated once. */
#define ACCPORT_LIST(type, ...) (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type)), (type[]){__VA_ARGS__}

/* ---- Helpers ---- */

static __inline__ long accport_min(long a, long b) { return a < b ? a : b; }
static __inline__ long accport_max(long a, long b) { return a > b ? a : b; }

/* These stand around generated code, which must pass under whatever warnings the user has asked for. */
#define ACCPORT_QUIET _Pragma("GCC diagnostic push") \
    ACCPORT_IGNORE("-Wpragmas") ACCPORT_IGNORE("-Wunknown-warning-option") ACCPORT_IGNORE("-Wpedantic") \
    ACCPORT_IGNORE("-Woverlength-strings") ACCPORT_IGNORE("-Wdeclaration-after-statement") \
    ACCPORT_IGNORE("-Wlong-long") ACCPORT_IGNORE("-Wvla") ACCPORT_IGNORE("-Wshadow") \
    ACCPORT_IGNORE("-Wnested-externs") ACCPORT_IGNORE("-Wconversion") ACCPORT_IGNORE("-Wsign-conversion") \
    ACCPORT_IGNORE("-Wsign-compare") ACCPORT_IGNORE("-Wtype-limits") ACCPORT_IGNORE("-Wpointer-arith") \
    ACCPORT_IGNORE("-Wcast-qual") ACCPORT_IGNORE("-Waddress") ACCPORT_IGNORE("-Wdiscarded-qualifiers") \
    ACCPORT_IGNORE("-Wmissing-field-initializers") ACCPORT_IGNORE("-Wmissing-braces") \
    ACCPORT_IGNORE("-Wuninitialized") ACCPORT_IGNORE("-Wmaybe-uninitialized") \
    ACCPORT_IGNORE("-Wmisleading-indentation") ACCPORT_IGNORE("-Wunused-variable") \
    ACCPORT_IGNORE("-Wunused-but-set-variable") ACCPORT_IGNORE("-Wredundant-decls") \
    ACCPORT_IGNORE("-Wc++-compat")
#define ACCPORT_END_QUIET _Pragma("GCC diagnostic pop")
#define ACCPORT_IGNORE(warning) ACCPORT_PRAGMA(GCC diagnostic ignored warning)
#define ACCPORT_PRAGMA(text) _Pragma(#text)

/* Stands before a plain `inline` function, which since C99 has no symbol unless it is `static`. */
#ifdef __GNUC_GNU_INLINE__
#define ACCPORT_LOCAL
#else
#define ACCPORT_LOCAL static
#endif

#endif
