// The present table. Each clause is cut into pieces of host memory, a piece finds or makes the block that holds it,
// and a block lives while its structured or its dynamic count is positive. The clauses of one directive act
// together: memory moves if its block was made, or is about to go, by any of them.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <set>

#include "clauses.hpp"
#include "device.hpp"

namespace acc {

using mappings = std::initializer_list<mapping>;

namespace detail {

struct run {
    char *begin, *end;
};

/// What a clause names within one host allocation: a section, a table of row pointers, or one of its rows.
struct piece {
    detail::action action;
    const char *name;
    char *base, *holder;
    std::ptrdiff_t stride;
    bool zeroes, is_inferred, is_table = false;
    /// In order of address; empty if the section is.
    std::vector<run> runs = {};
    /// The host address of the block in which it holds a count.
    const char *counted = nullptr;
    bool is_attached = false;

    char *begin() const { return runs.front().begin; }
    char *end() const { return runs.back().end; }
    bool creates() const { return action <= action::create; }
    bool uploads() const { return action == action::copy || action == action::copyin || is_table; }
    bool downloads() const { return (action == action::copy || action == action::copyout) && !is_table; }

    std::string describe() const { return describe(begin(), end()); }

    /// A range in the user's terms, and in bytes.
    std::string describe(const char *from, const char *to) const
    {
        char where[96];
        std::snprintf(where, sizeof where, "` [%td:%td] (%td bytes at %p)", (from - base) / stride,
                      (to - from + stride - 1) / stride, to - from, static_cast<const void *>(from));
        return std::string("`") + name + where;
    }
};

using pieces = std::vector<piece>;

/// Adds the runs of `outer` and the dimensions in it, as far as one that holds pointers. Gives the last one used.
inline const dimension *add_runs(std::vector<run> &runs, char *base, const dimension *outer, const dimension *last)
{
    const auto is_whole = [&](const dimension *inner) {
        return inner->range.first == 0 && inner->range.count * inner->stride == inner[-1].stride;
    };
    const dimension *inner = outer;
    while (inner != last && !inner->holds_pointers && is_whole(inner + 1))
        inner++;
    char *begin = base + outer->range.first * outer->stride, *end = begin + outer->range.count * outer->stride;
    if (inner == last || inner->holds_pointers)
        runs.push_back({begin, end});
    else
        for (char *row = begin; row != end; row += outer->stride)
            inner = add_runs(runs, row, outer + 1, last);
    return inner;
}

/// A table comes before its rows.
inline void cut(pieces &list, const mapping &whole, char *base, char *holder, const dimension *outer)
{
    const dimension *last = &whole.dimensions.back();
    piece next{whole.action, whole.name, base, holder, outer->stride, whole.zeroes, whole.is_inferred};
    const bool is_empty = std::any_of(outer, last + 1, [](auto &inner) { return inner.range.count <= 0; });
    if (!base || is_empty || outer->stride == 0 || whole.action >= action::attach)
        return list.push_back(next);
    const dimension *reached = add_runs(next.runs, base, outer, last);
    next.is_table = reached != last;
    list.push_back(next);
    if (next.is_table)
        for (const run &pointers : next.runs)
            for (char *pointer = pointers.begin; pointer != pointers.end; pointer += sizeof(char *)) {
                char *row;
                std::memcpy(&row, pointer, sizeof row);
                cut(list, whole, row, pointer, reached + 1);
            }
}

template <class Mappings> pieces cut(const Mappings &clauses)
{
    pieces list;
    for (const mapping &clause : clauses)
        cut(list, clause, clause.base, clause.holder, clause.dimensions.data());
    return list;
}

/// The table of one device, as one directive sees it. The caller holds the device's mutex.
class table {
public:
    using counter = long block::*;

    const char *position;
    device &owner;
    stream &queue;
    /// A queued command reads or writes the host's memory.
    bool has_transfer = false;

    /// The first block that shares a byte with the range.
    block *overlapping(const char *begin, const char *end) const
    {
        auto next = owner.present.upper_bound(begin);
        if (next != owner.present.begin())
            if (block &before = std::prev(next)->second; begin < before.host + before.size)
                return &before;
        return next != owner.present.end() && next->first < end ? &next->second : nullptr;
    }

    block *holding(const char *address) const { return overlapping(address, address + 1); }

    /// The block that `pointer` points into, or else one that was mapped through it.
    block *named_by(const char *pointer) const
    {
        if (block *found = holding(pointer))
            return found;
        for (auto &[host, found] : owner.present)
            if (std::count(found.origins.begin(), found.origins.end(), pointer))
                return &found;
        return nullptr;
    }

    /// The block that `pointer` names, or else the one that it points just past.
    block *reached_by(const char *pointer) const
    {
        block *found = named_by(pointer);
        return found ? found : holding(pointer - 1);
    }

    static char *counterpart(const block &found, const char *host) { return found.device + (host - found.host); }

    /// The block that holds a piece, or null if none of it is present.
    block *find(const piece &wanted) const
    {
        block *found = wanted.runs.empty() ? nullptr : overlapping(wanted.begin(), wanted.end());
        if (found && !wanted.is_inferred && (wanted.begin() < found->host || found->host + found->size < wanted.end()))
            fail(position, "%s is only partly present on the device, which holds %s, mapped at %s",
                 wanted.describe().c_str(), wanted.describe(found->host, found->host + found->size).c_str(),
                 found->position);
        return found;
    }

    char *allocate(const char *name, std::size_t size)
    {
        char *memory = owner.allocate(size);
        if (!memory)
            fail(position, "out of device memory: `%s` needs %zu bytes, and %zu are in use", name, size,
                 owner.bytes_in_use);
        return memory;
    }

    void enter(pieces &list, counter count)
    {
        std::set<const block *> made = make_blocks(list, false);
        made.merge(make_blocks(list, true));
        for (piece &next : list) {
            block *found = find(next);
            if (!found && next.action == action::present && !next.runs.empty())
                fail_absent(next);
            if (!found)
                continue;
            ++(found->*count);
            next.counted = found->host;
            auto &origins = found->origins;
            if (holding(next.base) != found && !std::count(origins.begin(), origins.end(), next.base))
                origins.push_back(next.base);
            if (next.zeroes && made.count(found))
                queue.submit([&](sycl::handler &handler) {
                    handler.memset(counterpart(*found, next.begin()), 0, next.end() - next.begin());
                });
        }
        for (const piece &next : list)
            if (block *found = find(next); made.count(found) && next.creates() && next.uploads())
                transfer(next, *found, true);
        for (piece &next : list)
            next.is_attached = attach(next);
    }

    /// Ends what `enter` began with the structured count.
    void leave(const pieces &list)
    {
        for (const piece &next : list)
            if (block *found = counted_by(next); found && found->structured > 0)
                found->structured--;
        retire(list, false);
    }

    void exit_dynamic(pieces &list, bool finalize)
    {
        for (piece &next : list) {
            next.is_attached = true;
            if (block *found = find(next); found && found->dynamic > 0) {
                found->dynamic = finalize ? 0 : found->dynamic - 1;
                next.counted = found->host;
            } else if (found && found->structured == 0) {
                next.counted = found->host; // another clause of this directive took the last count
            }
        }
        retire(list, finalize);
    }

    void update(const pieces &list, bool if_present)
    {
        for (const piece &next : list) {
            if (next.is_table || next.runs.empty())
                continue;
            if (const block *found = find(next))
                transfer(next, *found, next.uploads());
            else if (!if_present)
                fail_absent(next);
        }
    }

    void move(void *to, const void *from, std::size_t size, bool is_upload)
    {
        if (size == 0)
            return;
        queue.submit([&](sycl::handler &handler) { handler.memcpy(to, from, size); });
        profile::total &total = is_upload ? owner.totals.uploads : owner.totals.downloads;
        total.count++;
        total.bytes += size;
        has_transfer = true;
    }

    void erase(const block &gone)
    {
        auto &attachments = owner.attachments;
        attachments.erase(attachments.lower_bound(gone.host), attachments.lower_bound(gone.host + gone.size));
        if (!gone.is_borrowed)
            owner.release(gone.device);
        owner.present.erase(owner.present.find(gone.host));
    }

    [[noreturn]] void fail_absent(const piece &wanted) const
    {
        fail(position, "%s is not present on the device", wanted.describe().c_str());
    }

private:
    block *counted_by(const piece &counting) const
    {
        const auto found = owner.present.find(counting.counted);
        return found == owner.present.end() ? nullptr : &found->second;
    }

    /// Gives the absent pieces device memory: one block for each set that overlaps.
    std::set<const block *> make_blocks(const pieces &list, bool are_inferred)
    {
        std::multimap<char *, const piece *> absent;
        for (const piece &next : list)
            if (next.is_inferred == are_inferred && next.creates() && !next.runs.empty() && !find(next))
                absent.emplace(next.begin(), &next);
        std::set<const block *> made;
        for (auto next = absent.begin(); next != absent.end();) {
            const piece &first = *next->second;
            char *host = first.begin(), *end = first.end();
            for (++next; next != absent.end() && next->first < end; ++next)
                end = std::max(end, next->second->end());
            const std::size_t size = end - host;
            const block fresh{host, allocate(first.name, size), size, position};
            made.insert(&owner.present.emplace(host, fresh).first->second);
        }
        return made;
    }

    /// Copies out and frees the blocks that have no count left, and detaches the pointers that remain.
    void retire(const pieces &list, bool finalize)
    {
        const auto ending = [&](const piece &next) {
            block *found = counted_by(next);
            return found && found->structured == 0 && found->dynamic == 0 && !found->is_borrowed ? found : nullptr;
        };
        for (const piece &next : list)
            if (const block *found = ending(next); found && next.downloads()) {
                // The last chance for results that a missing `wait` would lose.
                if (&queue == &owner.queue(acc_async_sync))
                    queue.await(owner.all_work());
                transfer(next, *found, false);
            }
        for (const piece &next : list)
            if (const block *found = ending(next))
                erase(*found);
        for (const piece &next : list)
            if (next.is_attached)
                detach(next.holder, finalize);
    }

    /// Passes over attached pointers, so that each side keeps its own addresses.
    void transfer(const piece &moved, const block &found, bool is_upload)
    {
        const auto move_part = [&](char *begin, const char *end) {
            char *device = counterpart(found, begin);
            if (begin < end)
                move(is_upload ? device : begin, is_upload ? begin : device, end - begin, is_upload);
        };
        for (const run &part : moved.runs) {
            char *begin = std::max(part.begin, found.host), *end = std::min(part.end, found.host + found.size);
            auto pointer = owner.attachments.lower_bound(begin);
            for (; pointer != owner.attachments.end() && pointer->first < end; ++pointer) {
                move_part(begin, pointer->first);
                begin = bytes(pointer->first) + sizeof(char *);
            }
            move_part(begin, end);
        }
    }

    bool attach(const piece &target)
    {
        if (!target.holder || !target.base || !holding(target.holder))
            return false;
        const block *found = target.runs.empty() ? reached_by(target.base) : counted_by(target);
        if (!found)
            return false;
        const char *address = counterpart(*found, target.base);
        attachment &state = owner.attachments[target.holder];
        if (state.count == 0 || state.target != address) {
            state = {0, address};
            store_pointer(target.holder, address);
        }
        state.count++;
        return true;
    }

    void detach(const char *holder, bool finalize)
    {
        const auto found = owner.attachments.find(holder);
        if (found == owner.attachments.end() || (--found->second.count > 0 && !finalize))
            return;
        owner.attachments.erase(found);
        const char *host_value;
        std::memcpy(&host_value, holder, sizeof host_value);
        store_pointer(holder, host_value);
    }

    void store_pointer(const char *holder, const char *value)
    {
        char *place = counterpart(*holding(holder), holder);
        queue.submit([&](sycl::handler &handler) { handler.fill(place, reinterpret_cast<std::uintptr_t>(value), 1); });
    }
};

} // namespace detail
} // namespace acc
