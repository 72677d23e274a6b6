// Queues, and the directives that move data.
#pragma once

#include <optional>

#include "present.hpp"

namespace acc {

/// Where a directive's work goes.
struct queue_id {
    int id;
    bool is_batched = false;

    /// The `wait` clause: later work on this queue follows the work now on `queues`, or on all if none is named.
    template <class... Ids> queue_id wait(Ids... queues) const
    {
        return wait_on_device(detail::settings::current().number, queues...);
    }

    template <class... Ids> queue_id wait_on_device(int number, Ids... queues) const;
};

/// The host waits for the work.
inline constexpr queue_id synchronous{acc_async_sync};

/// As `synchronous`, but kernels may still be running until `acc::settle()`.
inline constexpr queue_id batched{acc_async_sync, true};

inline queue_id async(int id = acc_async_noval)
{
    return {id == acc_async_noval || id == acc_async_default ? detail::settings::current().default_queue : id};
}

namespace detail {

/// The work that is now on the named queues, or on all of them.
inline events work_on(device &owner, std::initializer_list<int> queues)
{
    const lock held(owner.mutex);
    events work = queues.size() == 0 ? owner.all_work() : events();
    for (const int id : queues) {
        const events &pending = owner.queue(async(id).id).pending;
        work.insert(work.end(), pending.begin(), pending.end());
    }
    return work;
}

/// Blocks this thread only: the device stays free for others.
inline void finish(device &owner, const events &work)
{
    sycl::event::wait_and_throw(work);
    const lock held(owner.mutex);
    owner.reclaim();
}

struct declaration {
    const char *position;
    std::vector<mapping> clauses;
};

/// The file-scope `declare` directives, which every device applies before its first work.
inline std::vector<declaration> &declarations()
{
    static auto *const all = new std::vector<declaration>;
    return *all;
}

/// One directive's use of a device and a queue.
class directive {
public:
    const char *const position;
    device &owner;

    directive(const char *position, queue_id queue) : directive(position, queue, current_device(position)) {}
    directive(const char *position, queue_id queue, device &owner) : position(position), owner(owner), queue(queue) {}

    /// Runs `work` with the device locked.
    void run(const std::function<void(table &)> &work)
    {
        const lock held(owner.mutex);
        try {
            stream &ordinary = owner.queue(acc_async_sync);
            while (!owner.is_host && owner.declared < declarations().size()) {
                const declaration &next = declarations()[owner.declared++];
                pieces list = cut(next.clauses);
                table{next.position, owner, ordinary}.enter(list, &block::structured);
                sycl::event::wait_and_throw(ordinary.pending);
            }
            table present{position, owner, owner.queue(queue.id)};
            // Batched kernels count as finished, so other queues must not overtake them.
            if (queue.id != acc_async_sync && !have_finished(ordinary.pending))
                present.queue.await(ordinary.pending);
            work(present);
            has_transfer |= present.has_transfer;
        } catch (const sycl::exception &error) {
            fail(position, "%s", error.what());
        }
    }

    /// The host as a device shares the program's memory, and maps nothing.
    pieces cut_if_separate(mappings clauses) const { return owner.is_host ? pieces() : cut(clauses); }

    /// Waits if the directive is synchronous.
    void end()
    {
        if (queue.id == acc_async_sync && (!queue.is_batched || has_transfer))
            wait();
    }

    void wait()
    {
        try {
            finish(owner, work_on(owner, {queue.id}));
        } catch (const sycl::exception &error) {
            fail(position, "%s", error.what());
        }
        has_transfer = false;
    }

private:
    queue_id queue;
    bool has_transfer = false;
};

/// Runs a directive that is over at once.
inline void perform(const char *position, queue_id queue, const std::function<void(table &)> &work)
{
    directive single(position, queue);
    single.run(work);
    single.end();
}

inline void perform(const char *position, mappings clauses, queue_id queue, void (*work)(table &, pieces &))
{
    if (settings::current().type == acc_device_host)
        return;
    pieces list = cut(clauses);
    perform(position, queue, [&](table &present) { work(present, list); });
}

/// The device address for a host address. Null and device addresses stay as they are, and so does absent data if it
/// `may_be_absent`.
inline char *device_address(const table &present, const char *name, char *host, bool may_be_absent)
{
    if (!host || present.owner.is_host)
        return host;
    if (const block *found = present.reached_by(host))
        return table::counterpart(*found, host);
    if (!may_be_absent && sycl::get_pointer_type(host, present.owner.context) == sycl::usm::alloc::unknown)
        fail(present.position, "`%s` (at %p) is not present on the device", name, static_cast<void *>(host));
    return host;
}

} // namespace detail

template <class... Ids> queue_id queue_id::wait_on_device(int number, Ids... queues) const
{
    detail::device &source = detail::open("wait", detail::settings::current().type, number);
    const detail::events work = detail::work_on(source, {static_cast<int>(queues)...});
    if (id == acc_async_sync || &source != &detail::current_device("wait")) {
        detail::finish(source, work);
    } else {
        const detail::lock held(source.mutex);
        source.queue(id).await(work);
    }
    return *this;
}

/// The host waits for the named queues, or for all of them.
template <class... Ids> void wait(Ids... queues)
{
    synchronous.wait(queues...);
}

template <class... Ids> void wait_on_device(int number, Ids... queues)
{
    synchronous.wait_on_device(number, queues...);
}

/// The host waits for batched kernels.
inline void settle()
{
    wait(acc_async_sync);
}

/// A `data` construct: the mappings last as long as this object.
class data {
public:
    /// Maps nothing until `enter`.
    data() = default;
    data(const char *position, mappings clauses, queue_id queue = synchronous) { enter(position, clauses, queue); }
    data(const data &) = delete;
    data &operator=(const data &) = delete;

    void enter(const char *position, mappings clauses, queue_id queue = synchronous)
    {
        entered = construct.emplace(position, queue).cut_if_separate(clauses);
        construct->run([&](detail::table &present) { present.enter(entered, &detail::block::structured); });
        construct->end();
    }

    ~data()
    {
        if (!construct)
            return;
        construct->run([&](detail::table &present) { present.leave(entered); });
        construct->end();
    }

private:
    std::optional<detail::directive> construct;
    detail::pieces entered;
};

/// A `declare` directive at file scope: the mappings last as long as the program, on every device.
struct declare {
    declare(const char *position, mappings clauses)
    {
        detail::declarations().push_back({position, clauses});
        detail::perform(position, synchronous, [](detail::table &) {});
    }
};

inline void enter_data(const char *position, mappings clauses, queue_id queue = synchronous)
{
    detail::perform(position, clauses, queue,
                    [](detail::table &present, auto &list) { present.enter(list, &detail::block::dynamic); });
}

inline void exit_data(const char *position, mappings clauses, queue_id queue = synchronous)
{
    detail::perform(position, clauses, queue, [](auto &present, auto &list) { present.exit_dynamic(list, false); });
}

inline void exit_data_finalize(const char *position, mappings clauses, queue_id queue = synchronous)
{
    detail::perform(position, clauses, queue, [](auto &present, auto &list) { present.exit_dynamic(list, true); });
}

inline void update(const char *position, mappings clauses, queue_id queue = synchronous)
{
    detail::perform(position, clauses, queue, [](auto &present, auto &list) { present.update(list, false); });
}

inline void update_if_present(const char *position, mappings clauses, queue_id queue = synchronous)
{
    detail::perform(position, clauses, queue, [](auto &present, auto &list) { present.update(list, true); });
}

inline constexpr bool if_present = true;

/// The `use_device` clause of `host_data`.
template <class T> T *use_device(const char *position, const char *name, T *host, bool may_be_absent = false)
{
    void *address;
    detail::perform(position, synchronous, [&](const detail::table &present) {
        char *const pointer = detail::bytes(host);
        const bool stays = may_be_absent && !present.named_by(pointer);
        address = stays ? pointer : detail::device_address(present, name, pointer, false);
    });
    return static_cast<T *>(address);
}

} // namespace acc
