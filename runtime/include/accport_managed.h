/* Memory for ports made with `--managed`. It serves C and C++, and includes nothing.
 *
 * The port allocates through the functions here, which keep a tree of the heap's blocks. A region whose reach is not
 * known names its pointers as roots, and `accport_reach` lists the blocks that it must copy and the pointers in them. */
#ifndef ACCPORT_MANAGED_H
#define ACCPORT_MANAGED_H

/* A shape tells where the pointers in a type are. It is a position in a table of numbers, which there holds
 *
 *     for a pointer:  its size, 0, and the shape of what it points to;
 *     for a struct:   its size, a count of members, and the offset, the size and the elements' shape of each.
 *
 * Shape 0 has no pointers. */
#define ACCPORT_SHAPE_OF(type, member, shape) __builtin_offsetof(type, member), sizeof(((type *)0)->member), shape

/* The whole heap block that `base` leads to, or else `bytes` bytes from `base + offset`. */
typedef struct {
    const char *name;
    char *base;
    long offset, bytes;
    int is_written;
    unsigned long shape;
} accport_root;
#define ACCPORT_ROOT(name, base, is_written, shape) {name, (char *)(base), 0, 0, is_written, shape}
#define ACCPORT_SECTION_ROOT(name, base, first, count, is_written, shape) \
    {name, (char *)(base), (long)(first) * (long)sizeof *(base), (long)(count) * (long)sizeof *(base), is_written, shape}

/* Memory to copy or, if it has a holder, the pointer that is stored there. */
typedef struct {
    accport_root memory;
    char *holder;
    /* One more than the position of the block's piece with another shape, if there is one. */
    long twin;
} accport_piece;

typedef struct {
    accport_piece *pieces;
    long count, capacity;
} accport_reached;

/* ---- The heap ---- */

typedef struct {
    char *begin, *end;
    /* The last search that reached it, and one more than the position of its last piece there. */
    long search, piece;
} accport_block;

/* Every file of the program shares this. */
__attribute__((weak)) struct accport_heap_state {
    void *tree;
    long search;
    char is_locked;
} accport_heap;

typedef int accport_order(const void *, const void *);
extern void *accport_tsearch(const void *, void **, accport_order *) __asm__("tsearch");
extern void *accport_tfind(const void *, void *const *, accport_order *) __asm__("tfind");
extern void *accport_tdelete(const void *, void **, accport_order *) __asm__("tdelete");
extern int accport_libc_posix_memalign(void **, unsigned long, unsigned long) __asm__("posix_memalign");
extern void *accport_libc_memalign(unsigned long, unsigned long) __asm__("memalign");

static __inline__ void accport_lock_heap(void)
{
    while (__atomic_test_and_set(&accport_heap.is_locked, __ATOMIC_ACQUIRE)) {}
}

static __inline__ void accport_unlock_heap(void) { __atomic_clear(&accport_heap.is_locked, __ATOMIC_RELEASE); }

/* Blocks that overlap count as equal. */
static __inline__ int accport_compare_blocks(const void *one, const void *other)
{
    const accport_block *a = (const accport_block *)one, *b = (const accport_block *)other;
    return (a->begin >= b->end) - (a->end <= b->begin);
}

static __inline__ accport_block *accport_find_block(char *begin, char *end)
{
    const accport_block key = {begin, end, 0, 0};
    void *node = accport_tfind(&key, &accport_heap.tree, accport_compare_blocks);
    return node ? *(accport_block **)node : 0;
}

/* Forgets the blocks at this memory, some of which a library may have freed. Notes a new one if `size` is not 0. */
static __inline__ void *accport_note_block(void *memory, unsigned long size)
{
    char *begin = (char *)memory;
    accport_block *block;
    if (!memory)
        return 0;
    accport_lock_heap();
    while ((block = accport_find_block(begin, begin + size + !size))) {
        accport_tdelete(block, &accport_heap.tree, accport_compare_blocks);
        __builtin_free(block);
    }
    if (size && (block = (accport_block *)__builtin_calloc(1, sizeof *block))) {
        block->begin = begin;
        block->end = begin + size;
        accport_tsearch(block, &accport_heap.tree, accport_compare_blocks);
    }
    accport_unlock_heap();
    return memory;
}

static __inline__ void *managed_malloc(unsigned long size) { return accport_note_block(__builtin_malloc(size), size); }

static __inline__ void *managed_calloc(unsigned long count, unsigned long size)
{
    return accport_note_block(__builtin_calloc(count, size), count * size);
}

static __inline__ void *managed_aligned_alloc(unsigned long alignment, unsigned long size)
{
    return accport_note_block(accport_libc_memalign(alignment, size), size);
}

static __inline__ int managed_posix_memalign(void **memory, unsigned long alignment, unsigned long size)
{
    const int error = accport_libc_posix_memalign(memory, alignment, size);
    if (!error)
        accport_note_block(*memory, size);
    return error;
}

static __inline__ void *managed_realloc(void *memory, unsigned long size)
{
    return accport_note_block(__builtin_realloc(accport_note_block(memory, 0), size), size);
}

static __inline__ void managed_free(void *memory) { __builtin_free(accport_note_block(memory, 0)); }

/* These stand for the `acc_` routines that move data, and for `acc_is_present`. */
static __inline__ void *managed_address(const volatile void *memory, ...) { return (void *)memory; }
static __inline__ int managed_is_present(const volatile void *memory, ...) { return memory != 0; }

/* ---- What a region can reach ---- */

static __inline__ void accport_add_piece(accport_reached *all, accport_root memory, char *holder, long twin)
{
    const accport_piece piece = {memory, holder, twin};
    if (all->count == all->capacity) {
        all->capacity = 2 * all->capacity + 16;
        all->pieces = (accport_piece *)__builtin_realloc(all->pieces, all->capacity * sizeof piece);
        if (!all->pieces)
            __builtin_abort();
    }
    all->pieces[all->count++] = piece;
}

static __inline__ void accport_add_root(accport_reached *all, accport_root root)
{
    char *first = root.base + (root.bytes > 0 ? root.offset : 0);
    accport_block *block = accport_find_block(first, first + 1);
    long known;
    if (!block && root.bytes <= 0)
        block = accport_find_block(first - 1, first);
    if (!block) {
        if (root.bytes > 0)
            accport_add_piece(all, root, 0, 0);
        return;
    }
    if (block->search != accport_heap.search)
        block->piece = 0;
    block->search = accport_heap.search;
    for (known = block->piece; known && root.base >= block->begin; known = all->pieces[known - 1].twin)
        if (all->pieces[known - 1].memory.shape == root.shape) {
            all->pieces[known - 1].memory.is_written |= root.is_written;
            return;
        }
    root.offset = block->begin - root.base;
    root.bytes = block->end - block->begin;
    accport_add_piece(all, root, 0, block->piece);
    block->piece = all->count;
}

/* Adds the pointers in the elements from `begin` to `end`, and what they lead to. */
static __inline__ void accport_add_pointers(accport_reached *all, accport_root target, char *begin, const char *end,
                                            const unsigned long *shapes, unsigned long shape)
{
    const unsigned long size = shapes[shape], count = shapes[shape + 1], *members = shapes + shape + 2, *member;
    for (; begin + size <= end; begin += size) {
        for (member = members; member < members + 3 * count; member += 3)
            accport_add_pointers(all, target, begin + member[0], begin + member[0] + member[1], shapes, member[2]);
        if (count == 0) {
            __builtin_memcpy(&target.base, begin, sizeof target.base);
            target.shape = members[0];
            if (target.base) {
                accport_add_piece(all, target, begin, 0);
                accport_add_root(all, target);
            }
        }
    }
}

/* `writes_anywhere` says that the region may write through a pointer that it loads. The caller frees the pieces. */
static __inline__ accport_reached accport_reach(int count, const accport_root *roots, const unsigned long *shapes,
                                                int writes_anywhere)
{
    accport_reached all = {0, 0, 0};
    long next;
    accport_lock_heap();
    accport_heap.search++;
    for (next = 0; next < count; next++)
        if (roots[next].base)
            accport_add_root(&all, roots[next]);
    for (next = 0; next < all.count; next++) {
        const accport_root from = all.pieces[next].memory, target = {from.name, 0, 0, 0, writes_anywhere, 0};
        if (from.shape && !all.pieces[next].holder) {
            /* The elements line up with the pointer, wherever the block starts. */
            const long size = (long)shapes[from.shape], lead = (size - from.offset % size) % size;
            char *begin = from.base + from.offset;
            accport_add_pointers(&all, target, begin + lead, begin + from.bytes, shapes, from.shape);
        }
    }
    accport_unlock_heap();
    return all;
}

#ifdef ACCPORT_H
/* Maps all that the roots reach until the site ends. */
static __inline__ void accport_map_reached(accport_site *site, accport_reached all)
{
    accport_data *data = (accport_data *)__builtin_calloc(all.count + 1, sizeof *data);
    long k;
    for (k = 0; k < all.count; k++) {
        const accport_root memory = all.pieces[k].memory;
        const accport_dimension bytes = {memory.offset, memory.bytes, 1};
        const int action = all.pieces[k].holder ? ACCPORT_ATTACH : memory.is_written ? ACCPORT_COPY : ACCPORT_COPYIN;
        data[k].name = memory.name;
        data[k].action = action | ACCPORT_INFERRED;
        data[k].base = memory.base;
        data[k].holder = all.pieces[k].holder;
        data[k].dimensions[0] = bytes;
    }
    accport_map(site, (int)all.count, data);
    __builtin_free(data);
    __builtin_free(all.pieces);
}
#endif

#endif
