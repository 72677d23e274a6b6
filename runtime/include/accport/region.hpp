// Compute constructs. Kernels share their loops out by striding, so they are right on a grid of any size, and the
// shapes chosen here only serve speed.
#pragma once

#include <array>
#include <climits>
#include <functional>

#include "data.hpp"
#include "kernel.hpp"
#include "messages.hpp"

namespace acc {

/// Stands for a trip count that only the device knows.
inline constexpr long unknown = 1 << 14;

/// The work that a launch covers. The counts may be zero or negative.
template <int Dimensions> struct grid {
    /// Iterations along each dimension, for work-items; or for work-groups, if there is a `width`.
    std::array<long long, Dimensions> counts;
    std::optional<long long> width = {};
    std::size_t item_limit = INT_MAX;
    /// The kernel is written for work-groups of exactly `width` lanes.
    bool is_exact = false;

    /// Bounds the number of work-items, for a kernel in which each has a share of some scratch memory.
    grid at_most(std::size_t items) const { return {counts, width, items, is_exact}; }
};

/// A work-item for each iteration of a nest, outermost loop first.
template <class... Counts> grid<sizeof...(Counts)> items(Counts... counts)
{
    return {{static_cast<long long>(counts)...}};
}

/// A work-group for each of `count` iterations, whose inner loops have about `width` iterations.
inline grid<1> groups(long long count, long long width)
{
    return {{count}, width};
}

/// `count` work-groups of exactly `lanes` work-items.
inline grid<1> groups_of(int lanes, long long count)
{
    return {{count}, lanes, INT_MAX, true};
}

/// True if `first[0:first_count]` and `second[0:second_count]` share no byte.
template <class First, class Second>
bool apart(First first, long long first_count, Second second, long long second_count)
{
    const auto before = [](auto one, auto other) { return !std::less<>()(detail::bytes(other), detail::bytes(one)); };
    return first_count <= 0 || second_count <= 0 || before(first + first_count, second) ||
           before(second + second_count, first);
}

namespace detail {

/// An array in local memory, aligned for the widest loads.
template <class Array> struct alignas(16) local {
    Array array;
};

/// A launch with a reduction has at most this many work-groups.
inline constexpr std::size_t most_partials = 2048;

/// The least power of two that reaches `count`, or else the greatest that `limit` allows.
inline std::size_t lanes_for(long long count, std::size_t limit)
{
    std::size_t lanes = 1;
    while (static_cast<long long>(lanes) < count && 2 * lanes <= limit)
        lanes *= 2;
    return lanes;
}

/// A CPU runs a group's lanes as one vector, which then walks through memory in order. A GPU wants a few iterations
/// for each lane, and wider groups where there are too few to fill it.
inline std::size_t team_lanes(const device &owner, long long count, long long width, std::size_t limit)
{
    if (owner.is_cpu)
        return lanes_for(width, std::min<std::size_t>(limit, 16));
    const bool is_scarce = count < 4 * static_cast<long long>(owner.compute_units);
    return lanes_for(std::max(width / 4, 32LL), std::min<std::size_t>(limit, is_scarce ? 1024 : 256));
}

template <int Dimensions>
sycl::nd_range<Dimensions> shape(const device &owner, const grid<Dimensions> &work, std::size_t lane_limit,
                                 std::size_t group_limit)
{
    lane_limit = std::min(lane_limit, work.item_limit);
    std::array<std::size_t, Dimensions> lanes;
    if (work.width) {
        lanes.fill(work.is_exact ? *work.width : team_lanes(owner, work.counts[0], *work.width, lane_limit));
    } else {
        // The last dimension is the contiguous one. CUDA allows 64 lanes along the first of three.
        std::size_t left = std::min<std::size_t>(lane_limit, 256);
        for (int axis = Dimensions - 1; axis >= 0; left /= lanes[axis--])
            lanes[axis] = lanes_for(work.counts[axis], std::min<std::size_t>(left, axis + 3 == Dimensions ? 64 : 256));
    }

    std::size_t groups_left = work.item_limit;
    for (const std::size_t along_axis : lanes)
        groups_left /= along_axis;
    groups_left = std::min(groups_left, group_limit);

    // CUDA allows 65,535 groups along every dimension but the last.
    sycl::range<Dimensions> global = std::apply([](auto... sizes) { return sycl::range(sizes...); }, lanes);
    const sycl::range<Dimensions> local = global;
    for (int axis = 0; axis < Dimensions; axis++) {
        const std::size_t count = std::max(work.counts[axis], 1LL);
        const std::size_t wanted = work.width ? count : (count - 1) / lanes[axis] + 1;
        const std::size_t groups = std::min({wanted, groups_left, axis + 1 == Dimensions ? wanted : 65535});
        global[axis] *= groups;
        groups_left /= groups;
    }
    return {global, local};
}

} // namespace detail

/// A kernel's share of a reduction across work-groups. See `region::reduction`.
template <class T, class Operation> struct reducer {
    T *partials;

    /// Every work-item calls this once, with its own result.
    template <int Dimensions> void combine(const sycl::nd_item<Dimensions> &item, T value) const
    {
        value = acc::reduce_over_group(item.get_group(), value, Operation());
        if (item.get_group().leader())
            partials[item.get_group_linear_id()] = value;
    }
};

/// A compute construct: the mappings last as long as this object, and kernels go to its queue.
class region {
public:
    explicit region(const char *position, mappings clauses = {}, queue_id queue = synchronous)
        : construct(position, queue), entered(construct.cut_if_separate(clauses)), kernel_position(position)
    {
        construct.run([&](detail::table &present) { present.enter(entered, &detail::block::structured); });
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

    ~region()
    {
        construct.run([&](detail::table &present) {
            present.leave(entered);
            for (char *memory : scratch_memory)
                present.owner.release(memory);
        });
        construct.end();
    }

    /// The device's counterpart of a host address. `name` is for the error if there is none.
    template <class T> T *device(T *host, const char *name = "a pointer")
    {
        return static_cast<T *>(static_cast<void *>(locate(detail::bytes(host), name)));
    }

    /// True if two host pointers lead to different blocks of device memory.
    bool separately_mapped(const volatile void *first, const volatile void *second)
    {
        bool differ = false;
        construct.run([&](const detail::table &present) {
            const detail::block *one = block_of(present, detail::bytes(first));
            const detail::block *other = block_of(present, detail::bytes(second));
            differ = one && other && one != other;
        });
        return differ;
    }

    /// Device memory that lasts as long as the region, and may start as a copy of the host's `initial`.
    template <class T> T *scratch(long long count, const volatile void *initial = nullptr)
    {
        const std::size_t size = std::max(count, 0LL) * sizeof(T);
        construct.run([&](detail::table &present) {
            char *memory = scratch_memory.emplace_back(present.allocate("private data", size));
            if (initial)
                present.move(memory, detail::bytes(initial), size, true);
        });
        if (initial)
            construct.wait(); // the host may change its values as soon as the region returns
        return reinterpret_cast<T *>(scratch_memory.back());
    }

    /// Waits for the kernels so far, and reads one value from the device.
    template <class T> std::remove_cv_t<T> fetch(T *address)
    {
        std::remove_cv_t<T> value;
        construct.run([&](auto &present) { present.move(&value, detail::bytes(address), sizeof value, false); });
        construct.wait();
        return value;
    }

    /// An empty buffer for `acc::print` and `acc::check`.
    unsigned *messages()
    {
        unsigned *buffer = scratch<unsigned>(ACCPORT_MESSAGE_WORDS);
        clear_messages(buffer);
        return buffer;
    }

    /// Waits for the kernels so far, prints the buffer's messages, and empties it.
    void print(unsigned *buffer)
    {
        const unsigned asked = fetch(buffer);
        if (asked == 0)
            return;
        std::vector<unsigned> copy(accport_message_bytes(asked) / sizeof(unsigned));
        construct.run([&](auto &present) { present.move(copy.data(), buffer, accport_message_bytes(asked), false); });
        construct.wait();
        accport_print_buffer(kernel_position, copy.data());
        clear_messages(buffer);
    }

    /// For the next launch: each work-group stores its result, and a second kernel combines those with the device's
    /// `*target`. Unlike that of sycl::reduction, the order is the same on every run.
    template <class T, class Operation> reducer<T, Operation> reduction(T *target, Operation)
    {
        T *partials = scratch<T>(detail::most_partials);
        second_passes.push_back([=](sycl::handler &handler, std::size_t count, std::size_t lanes) {
            handler.parallel_for(sycl::nd_range<1>(lanes, lanes), [=](sycl::nd_item<1> item) {
                T value = partials[item.get_local_id(0)];
                for (std::size_t next = item.get_local_id(0) + lanes; next < count; next += lanes)
                    value = detail::combine(Operation(), value, partials[next]);
                value = acc::reduce_over_group(item.get_group(), value, Operation());
                if (item.get_group().leader())
                    *target = detail::combine(Operation(), *target, value);
            });
        });
        return {partials};
    }

    /// Names the next launches in errors and in the profile.
    region &at(const char *position)
    {
        kernel_position = position;
        return *this;
    }

    template <class Kernel> void single_task(const Kernel &kernel)
    {
        construct.run([&](detail::table &present) {
            record(present.queue.submit([&](sycl::handler &handler) { handler.single_task(kernel); }), 1);
        });
    }

    template <int Dimensions, class Kernel> void parallel_for(const grid<Dimensions> &work, const Kernel &kernel)
    {
        launch([&](sycl::handler &handler, std::size_t lane_limit, std::size_t group_limit) {
            const auto range = detail::shape(construct.owner, work, lane_limit, group_limit);
            handler.parallel_for(range, kernel);
            return range.get_group_range().size();
        });
    }

    /// As `parallel_for`, and the kernel also takes its work-group's own copy of each of the `Arrays`.
    template <class... Arrays, class Kernel> void with_local_memory(const grid<1> &work, const Kernel &kernel)
    {
        launch([&](sycl::handler &handler, std::size_t lane_limit, std::size_t group_limit) {
            const auto range = detail::shape(construct.owner, work, lane_limit, group_limit);
            const auto enqueue = [&](auto... memory) {
                handler.parallel_for(range, [=](sycl::nd_item<1> item) { kernel(item, memory[0].array...); });
            };
            enqueue(sycl::local_accessor<detail::local<Arrays>>(1, handler)...);
            return range.get_group_range().size();
        });
    }

private:
    detail::directive construct;
    detail::pieces entered;
    const char *kernel_position;
    std::vector<char *> scratch_memory;
    std::vector<std::function<void(sycl::handler &, std::size_t count, std::size_t lanes)>> second_passes;

    void clear_messages(unsigned *buffer)
    {
        construct.run([&](detail::table &present) {
            present.queue.submit([&](sycl::handler &handler) { handler.memset(buffer, 0, accport_message_bytes(0)); });
        });
    }

    /// The region's own mapping of a pointer comes first, since the pointer may lie outside its section.
    const detail::block *block_of(const detail::table &present, const char *host) const
    {
        for (const detail::piece &own : entered)
            if (own.base == host && own.counted)
                return present.holding(own.counted);
        return host ? present.reached_by(host) : nullptr;
    }

    char *locate(char *host, const char *name)
    {
        char *address;
        construct.run([&](const detail::table &present) {
            const bool is_own = std::any_of(entered.begin(), entered.end(), [&](auto &it) { return it.base == host; });
            const detail::block *found = block_of(present, host);
            address = found ? present.counterpart(*found, host) : detail::device_address(present, name, host, is_own);
        });
        return address;
    }

    /// `enqueue` adds the kernel to a command group, and gives its number of work-groups.
    void launch(const std::function<std::size_t(sycl::handler &, std::size_t, std::size_t)> &enqueue)
    {
        construct.run([&](detail::table &present) {
            const detail::device &owner = present.owner;
            const std::size_t group_limit = second_passes.empty() ? INT_MAX : detail::most_partials;
            std::size_t groups = 0;
            // A kernel that needs many registers cannot have the device's widest groups.
            for (std::size_t lanes = owner.most_lanes;; lanes /= 2) {
                try {
                    const auto command = [&](sycl::handler &handler) { groups = enqueue(handler, lanes, group_limit); };
                    record(present.queue.submit(command), 1);
                    break;
                } catch (const sycl::exception &error) {
                    if (error.code() != sycl::errc::nd_range || lanes == 1)
                        detail::fail(kernel_position, "%s", error.what());
                }
            }
            const std::size_t lanes = detail::lanes_for(groups, std::min({groups, owner.most_lanes, std::size_t(256)}));
            for (const auto &pass : second_passes)
                record(present.queue.submit([&](sycl::handler &handler) { pass(handler, groups, lanes); }), 0);
            second_passes.clear();
        });
    }

    void record(const sycl::event &kernel, int launches)
    {
        if (!detail::profile::is_on())
            return;
        using namespace sycl::info::event_profiling;
        detail::profile::total &total = construct.owner.totals.kernels[kernel_position];
        total.count += launches;
        const auto nanoseconds = kernel.get_profiling_info<command_end>() - kernel.get_profiling_info<command_start>();
        total.milliseconds += nanoseconds / 1e6;
    }
};

} // namespace acc
