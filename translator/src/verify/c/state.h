/* The device's state as a region sees it: the blocks of the present table that its variables lead to, directly or
 * through stored pointers, and the name and type under which it sees each part. */

enum kind { OPAQUE, SIGNED, UNSIGNED, REAL, POINTER, ARRAY, RECORD };

struct field {
    const char *name;
    long offset;
    int type;
};

struct type {
    enum kind kind;
    long size;
    /* What a pointer leads to, or an array holds. */
    int element;
    int holds_pointers;
    /* They end at one with no name. */
    const struct field *fields;
};

/* The translator writes `types` and `order_is_free`, which has an entry for each region. */
#include "tables.h"

enum { MOST_SUBSCRIPTS = 8, NAME_SIZE = 200 };

struct block {
    char *host, *device;
    long size;
    /* The device's bytes, before the region and then after it. */
    char *bytes;
    /* Where it stands in a replay's results. */
    long offset;
    /* The type whose pointers have been followed through the whole block. */
    const struct type *searched;
    struct block *next;
};

/* Elements from `first` on. It answers for the bytes of its block from `start` to `end`. */
struct view {
    char name[NAME_SIZE];
    char *first;
    const struct type *type;
    int order_is_free, rank;
    long lengths[MOST_SUBSCRIPTS];
    struct block *block;
    char *start, *end;
};

/* A number or a pointer within a view. */
typedef void visitor(struct view *, const struct type *, char *host);

static _Thread_local struct {
    struct block *blocks;
    void *blocks_by_address;
    long size;
    struct view **views;
    long view_count, view_room;
} state;

/* The runtime's: the block of the present table that a pointer leads to. */
size_t accport_block(const void *pointer, char **host, char **device);

static void *checked(void *memory)
{
    if (memory && memory != MAP_FAILED)
        return memory;
    fputs("accport: there is not enough memory to check this region\n", stderr);
    _exit(1);
}

static int by_host_address(const void *a, const void *b)
{
    const char *left = ((const struct block *)a)->host, *right = ((const struct block *)b)->host;
    return (left > right) - (left < right);
}

/* Null if the pointer leads to nothing on the device. */
static struct block *block_of(const void *pointer)
{
    struct block key = {0};
    if (!pointer || !(key.size = accport_block(pointer, &key.host, &key.device)))
        return NULL;
    struct block **known = tfind(&key, &state.blocks_by_address, by_host_address);
    if (known)
        return *known;
    struct block *block = checked(malloc(sizeof key));
    *block = key;
    block->bytes = checked(malloc(key.size));
    block->offset = state.size;
    block->next = state.blocks;
    acc_memcpy_from_device(block->bytes, block->device, block->size);
    state.size += key.size;
    checked(tsearch(block, &state.blocks_by_address, by_host_address));
    return state.blocks = block;
}

static char *device_bytes(const struct view *view, const char *host)
{
    return view->block->bytes + (host - view->block->host);
}

static void add_view(struct view view)
{
    if (!(view.block = block_of(view.first)))
        return;
    view.start = view.block->host;
    view.end = view.start + view.block->size;
    if (view.rank == 0 && view.first > view.start)
        view.start = view.first;
    if (view.rank == 0 && view.first + view.type->size < view.end)
        view.end = view.first + view.type->size;
    if (state.view_count == state.view_room)
        state.views = checked(realloc(state.views, (state.view_room = 2 * state.view_room + 16) * sizeof(void *)));
    *(state.views[state.view_count++] = checked(malloc(sizeof view))) = view;
}

static long floor_divide(long a, long b)
{
    return a / b - (a % b < 0);
}

static void visit_parts(struct view *view, const struct type *type, char *host, int only_pointers, visitor *visit)
{
    if (host >= view->end || host + type->size <= view->start || (only_pointers && !type->holds_pointers))
        return;
    if (type->kind == ARRAY)
        for (long at = 0; at < type->size; at += types[type->element].size)
            visit_parts(view, &types[type->element], host + at, only_pointers, visit);
    else if (type->kind == RECORD)
        for (const struct field *field = type->fields; field->name; field++)
            visit_parts(view, &types[field->type], host + field->offset, only_pointers, visit);
    else if (type->kind != OPAQUE && host >= view->start && host + type->size <= view->end)
        visit(view, type, host);
}

static void visit_view(struct view *view, int only_pointers, visitor *visit)
{
    const long size = view->type->size;
    for (char *host = view->first + floor_divide(view->start - view->first, size) * size; host < view->end; host += size)
        visit_parts(view, view->type, host, only_pointers, visit);
}

/* Spells the part of a view at `host` as C does: `cells[3][1].mass`. */
static void spell(char name[NAME_SIZE], const struct view *view, const char *host)
{
#define APPEND(...) snprintf(name + strlen(name), NAME_SIZE - strlen(name), __VA_ARGS__)
    const struct type *type = view->type;
    long index = floor_divide(host - view->first, type->size), offset = host - view->first - index * type->size;
    strcpy(name, view->name);
    for (int level = 0; level < view->rank; level++) {
        long stride = 1;
        for (int inner = level + 1; inner < view->rank; inner++)
            stride *= view->lengths[inner] > 0 ? view->lengths[inner] : 1;
        APPEND("[%ld]", floor_divide(index, stride));
        index -= floor_divide(index, stride) * stride;
    }
    while (type->kind == ARRAY || type->kind == RECORD) {
        if (type->kind == ARRAY) {
            type = &types[type->element];
            APPEND("[%ld]", offset / type->size);
            offset %= type->size;
            continue;
        }
        const struct field *field = type->fields;
        while (field[1].name && field[1].offset <= offset)
            field++;
        APPEND("%s%s", *field->name ? "." : "", field->name);
        offset -= field->offset;
        type = &types[field->type];
    }
#undef APPEND
}

/* Turns a stored device pointer into the host's, and watches what it leads to. */
static void follow(struct view *view, const struct type *type, char *host)
{
    char *stored, *target;
    memcpy(&stored, device_bytes(view, host), sizeof stored);
    memcpy(&target, host, sizeof target);
    if (!stored)
        return;
    const struct block *block = block_of(target);
    const int is_attached = block && stored == block->device + (target - block->host);
    if (!is_attached && stored != target && !(target = acc_hostptr(stored)))
        return;
    memcpy(device_bytes(view, host), &target, sizeof target);
    struct view inner = {.first = target, .type = &types[type->element], .order_is_free = view->order_is_free, .rank = 1};
    spell(inner.name, view, host);
    add_view(inner);
}

static int by_first_element(const void *a, const void *b)
{
    const long i = *(const long *)a, j = *(const long *)b;
    const struct view *left = state.views[i], *right = state.views[j];
    const int order = by_host_address(left->block, right->block);
    return order ? order : left->first != right->first ? (left->first > right->first ? 1 : -1) : (i > j) - (i < j);
}

/* Several pointers may lead into one block. Each then answers for the bytes up to the next. */
static void share_blocks(void)
{
    long *order = checked(malloc((state.view_count + 1) * sizeof *order));
    for (long i = 0; i < state.view_count; i++)
        order[i] = i;
    qsort(order, state.view_count, sizeof *order, by_first_element);
    struct view *lower = NULL;
    for (long i = 0; i < state.view_count; i++) {
        struct view *view = state.views[order[i]];
        if (lower && lower->block == view->block) {
            if (lower->first == view->first && lower->end >= view->end) {
                view->end = view->start;
                continue;
            }
            if (view->first > view->start)
                view->start = view->first;
            if (lower->end > view->start)
                lower->end = view->start;
        }
        lower = view;
    }
    free(order);
}

static void complete_state(void)
{
    for (long i = 0; i < state.view_count; i++) {
        struct view *view = state.views[i];
        if (view->type->holds_pointers && view->block->searched != view->type) {
            if (view->rank > 0)
                view->block->searched = view->type;
            visit_view(view, 1, follow);
        }
    }
    share_blocks();
}

static void free_block(void *block)
{
    free(((struct block *)block)->bytes);
    free(block);
}

static void forget_state(void)
{
    tdestroy(state.blocks_by_address, free_block);
    for (long i = 0; i < state.view_count; i++)
        free(state.views[i]);
    free(state.views);
    memset(&state, 0, sizeof state);
}
