/* Checks a region against serial C, on either backend.
 *
 * Before the launches the process forks. The copy takes the device's values into its own memory and runs the serial
 * statement, so the program itself never notices. Two more copies do the same while rounding up and down: how far that
 * moves a result shows how much of it is rounding error, which another order of summing may move as well.
 *
 * Each finding is a line of tab-separated fields in the file $ACCPORT_VERIFY_LOG. With no such file nothing is checked. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <openacc.h>
#include <search.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "probes.h"
#include "state.h"

enum { ROUNDINGS = 3 };
static const int roundings[ROUNDINGS] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};

static int log_file = -1;
/* After this many runs of a region, only each power of two is checked. */
static long first_runs;
static double float_tolerance, double_tolerance, absolute_tolerance, rounding_allowance;
static long runs[sizeof order_is_free];

static _Thread_local struct {
    int region, is_replayed, rounding;
    long run;
    /* The blocks' bytes after each replay. The first are those to compare with. */
    char *results;
    int has_result[ROUNDINGS];
} current;

/* What the comparison of one view has found. */
static _Thread_local struct findings {
    long double largest;
    unsigned long unordered_difference;
    long count;
    char *first;
    const struct type *type;
} found;

__attribute__((constructor)) static void read_settings(void)
{
    const char *log = getenv("ACCPORT_VERIFY_LOG"), *settings = getenv("ACCPORT_VERIFY_SETTINGS");
    if (log && settings &&
        sscanf(settings, "%ld %lf %lf %lf %lf", &first_runs, &float_tolerance, &double_tolerance, &absolute_tolerance,
               &rounding_allowance) == 5)
        log_file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
}

int accport_check(int region)
{
    if (log_file < 0 || acc_get_device_type() == acc_device_host)
        return 0;
    const long run = __atomic_add_fetch(&runs[region], 1, __ATOMIC_RELAXED);
    if (run > first_runs && (run & (run - 1)) && !order_is_free[region])
        return 0;
    current.region = region;
    current.run = run;
    acc_wait_all();
    return 1;
}

void accport_watch(const char *name, const volatile void *first, int type, int order_is_free, int rank, ...)
{
    struct view view = {.first = (char *)first, .type = &types[type], .order_is_free = order_is_free};
    view.rank = rank <= MOST_SUBSCRIPTS ? rank : 1;
    snprintf(view.name, NAME_SIZE, "%s", name);
    va_list lengths;
    va_start(lengths, rank);
    for (int level = 1; level < view.rank; level++)
        view.lengths[level] = va_arg(lengths, long);
    va_end(lengths);
    add_view(view);
}

static char *result(int rounding, const struct block *block, const char *host)
{
    return current.results + rounding * state.size + block->offset + (host - block->host);
}

static void become_replay(unsigned seconds)
{
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGALRM, SIG_DFL);
    alarm(seconds);
    /* A constant's memory cannot be written. */
    for (struct block *block = state.blocks; block; block = block->next)
        if (memcmp(block->host, block->bytes, block->size))
            memcpy(block->host, block->bytes, block->size);
    fesetround(roundings[current.rounding]);
}

int accport_replay(void)
{
    complete_state();
    current.results =
        checked(mmap(NULL, ROUNDINGS * state.size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    memset(current.has_result, 0, sizeof current.has_result);
    current.is_replayed = 1;
    const time_t start = time(NULL);
    unsigned seconds = 0;
    for (current.rounding = 0; current.rounding < (rounding_allowance ? ROUNDINGS : 1); current.rounding++) {
        const pid_t copy = fork();
        if (copy == 0) {
            become_replay(seconds);
            return 1;
        }
        int status = -1;
        while (copy > 0 && waitpid(copy, &status, 0) < 0 && errno == EINTR)
            continue;
        if (!(current.has_result[current.rounding] = status == 0))
            break;
        /* A loop that waits for convergence may never end under another rounding. */
        seconds = 10 * (time(NULL) - start + 1);
    }
    return 0;
}

void accport_replayed(void)
{
    for (struct block *block = state.blocks; block; block = block->next)
        memcpy(result(current.rounding, block, block->host), block->host, block->size);
    _exit(0);
}

static long double number(const struct type *type, const char *bytes)
{
    union {
        float single;
        double wide;
        long double widest;
        unsigned long integer;
    } value = {.integer = 0};
    memcpy(&value, bytes, type->size);
    if (type->kind == REAL)
        return type->size == sizeof(float) ? value.single : type->size == sizeof(double) ? value.wide : value.widest;
    const int unused = 64 - 8 * type->size;
    return type->kind == SIGNED ? (long double)((long)(value.integer << unused) >> unused) : value.integer;
}

/* Only what the two sides disagree on was surely written: the rest may never have been initialised. */
static int is_disputed(const struct view *view, const struct type *type, const char *host)
{
    return type->kind != POINTER && memcmp(device_bytes(view, host), result(0, view->block, host), type->size);
}

static void measure(struct view *view, const struct type *type, char *host)
{
    if (!is_disputed(view, type, host))
        return;
    const long double serial = fabsl(number(type, result(0, view->block, host)));
    if (type->kind == REAL && isfinite(serial) && serial > found.largest)
        found.largest = serial;
}

static int is_close(const struct view *view, const struct type *type, const char *host)
{
    const long double device = number(type, device_bytes(view, host)), serial = number(type, result(0, view->block, host));
    if (device == serial || (isnan(device) && isnan(serial)))
        return 1;
    long double noise = 0, tolerance = 0;
    for (int rounding = 1; rounding < ROUNDINGS && current.has_result[rounding]; rounding++)
        noise = fmaxl(noise, fabsl(number(type, result(rounding, view->block, host)) - serial));
    if (type->kind == REAL) {
        const int is_float = type->size == sizeof(float);
        /* Devices may flush the smallest numbers to zero. */
        noise += is_float ? FLT_EPSILON * found.largest + FLT_MIN : DBL_EPSILON * found.largest + DBL_MIN;
        tolerance = (is_float ? float_tolerance : double_tolerance) * fabsl(serial) + absolute_tolerance;
    }
    return isfinite(device) && isfinite(serial) && fabsl(device - serial) <= tolerance + rounding_allowance * noise;
}

static unsigned long hash(const char *bytes, long size)
{
    unsigned long value = 0;
    for (long i = 0; i < size; i++) {
        value = (value + (unsigned char)bytes[i] + 1) * 0x9e3779b97f4a7c15ul;
        value ^= value >> 29;
    }
    return value;
}

static void judge(struct view *view, const struct type *type, char *host)
{
    if (!is_disputed(view, type, host))
        return;
    found.unordered_difference +=
        hash(device_bytes(view, host), type->size) - hash(result(0, view->block, host), type->size);
    if (!is_close(view, type, host) && found.count++ == 0) {
        found.first = host;
        found.type = type;
    }
}

static void adopt(struct view *view, const struct type *type, char *host)
{
    if (type->kind != POINTER)
        memcpy(device_bytes(view, host), result(0, view->block, host), type->size);
}

static void report(const struct view *view)
{
    char name[NAME_SIZE];
    spell(name, view, found.first);
    const int digits = found.type->kind != REAL ? 20 : found.type->size == sizeof(float) ? 9 : 17;
    dprintf(log_file, "differs\t%d\t%ld\t%s\t%.*Lg\t%.*Lg\t%ld\n", current.region, current.run, name, digits,
            number(found.type, device_bytes(view, found.first)), digits,
            number(found.type, result(0, view->block, found.first)), found.count - 1);
    _exit(1);
}

static void compare(struct view *view)
{
    const long size = view->end - view->start;
    if (size <= 0 || !memcmp(device_bytes(view, view->start), result(0, view->block, view->start), size))
        return;
    found = (struct findings){0};
    visit_view(view, 0, measure);
    visit_view(view, 0, judge);
    if (found.count == 0)
        return;
    if (!view->order_is_free)
        report(view);
    if (found.unordered_difference) {
        dprintf(log_file, "unordered\t%d\n", current.region);
        return;
    }
    /* The same values in another order. The program goes on with the serial one, so that its output can be compared. */
    visit_view(view, 0, adopt);
    acc_memcpy_to_device(view->block->device + (view->start - view->block->host), device_bytes(view, view->start), size);
}

void accport_compare(void)
{
    if (!current.is_replayed)
        return;
    if (current.has_result[0]) {
        acc_wait_all();
        for (struct block *block = state.blocks; block; block = block->next)
            acc_memcpy_from_device(block->bytes, block->device, block->size);
        for (long i = 0; i < state.view_count; i++)
            compare(state.views[i]);
    }
    dprintf(log_file, "%s\t%d\n", current.has_result[0] ? "agrees" : "crashed", current.region);
    munmap(current.results, ROUNDINGS * state.size + 1);
    forget_state();
    current.is_replayed = 0;
}
