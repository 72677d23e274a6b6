/* What the serial build of a program is linked with: OpenACC's library for a device that shares the host's memory, and
 * two ways to disturb a run. Numbers that change under $ACCPORT_DISTURB=clock are timings, and how far they move under
 * $ACCPORT_DISTURB=rounding shows their rounding error. */
#define _DEFAULT_SOURCE
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

/* The program's own definition of any of these names wins. */
#define WEAK __attribute__((weak))
#define NOTHING(name) WEAK void acc_##name(void) {}
#define TWINS(define, name) define(name) define(name##_async)
#define ON_DEVICE(define, name) define(name) define(name##_device)
#define ZERO(name) WEAK long acc_##name(void) { return 0; }
#define ONE(name) WEAK int acc_##name(void) { return 1; }
#define SAME(name) WEAK void *acc_##name(void *address) { return address; }
#define COPY(name) WEAK void acc_##name(void *to, void *from, size_t size) { memmove(to, from, size); }

enum { DEVICE_HOST = 2 };

NOTHING(set_device_type) NOTHING(set_device_num) NOTHING(set_default_async)
NOTHING(map_data) NOTHING(unmap_data) NOTHING(async_wait) NOTHING(async_wait_all)
ON_DEVICE(NOTHING, init) ON_DEVICE(NOTHING, shutdown)
TWINS(NOTHING, wait) TWINS(NOTHING, wait_device) TWINS(NOTHING, wait_all) TWINS(NOTHING, wait_all_device)
TWINS(NOTHING, copyout) TWINS(NOTHING, copyout_finalize) TWINS(NOTHING, delete) TWINS(NOTHING, delete_finalize)
TWINS(NOTHING, update_device) TWINS(NOTHING, update_self)
TWINS(NOTHING, attach) TWINS(NOTHING, detach) TWINS(NOTHING, detach_finalize)
ZERO(get_device_num) ZERO(get_property) ZERO(get_default_async) ON_DEVICE(ZERO, wait_any)
ONE(get_num_devices) ONE(is_present) ON_DEVICE(ONE, async_test) ON_DEVICE(ONE, async_test_all)
TWINS(SAME, copyin) TWINS(SAME, create) SAME(deviceptr) SAME(hostptr)
SAME(pcopyin) SAME(present_or_copyin) SAME(pcreate) SAME(present_or_create)
TWINS(COPY, memcpy_to_device) TWINS(COPY, memcpy_from_device) TWINS(COPY, memcpy_device) TWINS(COPY, memcpy_d2d)

WEAK int acc_get_device_type(void) { return DEVICE_HOST; }
WEAK int acc_on_device(int type) { return type == DEVICE_HOST; }
WEAK const char *acc_get_property_string(void) { return "host"; }
WEAK void *acc_malloc(size_t size) { return malloc(size); }
WEAK void acc_free(void *address) { free(address); }

static int disturbs_clock;

__attribute__((constructor)) static void disturb(void)
{
    const char *what = getenv("ACCPORT_DISTURB");
    disturbs_clock = what && !strcmp(what, "clock");
    if (what && !strcmp(what, "rounding"))
        fesetround(FE_UPWARD);
}

/* Seconds to add to a reading. The steps vary, so that ratios of times change too. */
static long skew(void)
{
    static long readings, total;
    return disturbs_clock ? total += 1000 + (++readings * 7919) % 9973 : 0;
}

static struct timespec read_clock(clockid_t clock)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, clock, &now);
    now.tv_sec += skew();
    return now;
}

WEAK int clock_gettime(clockid_t clock, struct timespec *now)
{
    *now = read_clock(clock);
    return 0;
}

WEAK int timespec_get(struct timespec *now, int base)
{
    *now = read_clock(CLOCK_REALTIME);
    return base;
}

WEAK int gettimeofday(struct timeval *now, void *zone)
{
    const struct timespec exact = read_clock(CLOCK_REALTIME);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

/* Days pass as well, so that a printed date changes. */
WEAK time_t time(time_t *copy)
{
    const time_t now = read_clock(CLOCK_REALTIME).tv_sec + disturbs_clock * 400 * 24 * 3600L;
    return copy ? *copy = now : now;
}

WEAK clock_t clock(void)
{
    const struct timespec used = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

WEAK clock_t times(struct tms *used)
{
    const clock_t elapsed = syscall(SYS_times, used), ticks = skew() * sysconf(_SC_CLK_TCK);
    if (used) {
        used->tms_utime += ticks;
        used->tms_stime += ticks;
    }
    return elapsed + ticks;
}

WEAK int getrusage(int who, struct rusage *used)
{
    const int status = syscall(SYS_getrusage, who, used);
    used->ru_utime.tv_sec += skew();
    used->ru_stime.tv_sec += skew();
    return status;
}
