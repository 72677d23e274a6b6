// The routines of openacc.h. Every C++ file emits them as weak symbols, so files that stay C can link to them too.
#pragma once

#include <thread>

#include "data.hpp"

namespace acc::detail {

inline acc_device_t resolved(acc_device_t type)
{
    if (type == acc_device_current)
        return settings::current().type;
    if (type != acc_device_default)
        return type;
    return settings::initial().type;
}

inline int device_count(acc_device_t type)
{
    type = resolved(type);
    return type == acc_device_none ? 0 : type == acc_device_host ? 1 : accelerators().size();
}

/// Null if there is no such device.
inline device *described(int number, acc_device_t type)
{
    return number >= 0 && number < device_count(type) ? &open("acc_get_property", resolved(type), number) : nullptr;
}

inline mapping range(clause kind, void *host, std::size_t size)
{
    return kind("data", bytes(host), size);
}

inline mapping pointer(clause kind, void **holder)
{
    return kind("pointer", *holder);
}

inline void *device_pointer(const char *routine, void *host)
{
    perform(routine, synchronous, [&](const table &present) {
        const block *found = present.holding(bytes(host));
        if (!present.owner.is_host)
            host = found ? table::counterpart(*found, bytes(host)) : nullptr;
    });
    return host;
}

inline void *entered(const char *routine, clause kind, void *host, std::size_t size)
{
    enter_data(routine, {range(kind, host, size)});
    return device_pointer(routine, host);
}

inline void copy_bytes(const char *routine, void *to, void *from, std::size_t size, int queue, bool is_upload)
{
    if (size != 0 && (!to || !from))
        fail(routine, "an address is null");
    perform(routine, async(queue), [&](table &present) { present.move(to, from, size, is_upload); });
}

inline bool is_idle(int number, std::initializer_list<int> queues)
{
    return have_finished(work_on(open("acc_async_test", settings::current().type, number), queues));
}

/// The address on device `number` of a range that must be present there.
inline char *required(const char *routine, int number, void *host, std::size_t size)
{
    char *address = bytes(host);
    directive(routine, synchronous, open(routine, settings::current().type, number)).run([&](const table &present) {
        const piece wanted = cut(mappings{range(acc::present, host, size)}).front();
        if (const block *found = present.find(wanted))
            address = table::counterpart(*found, address);
        else if (!present.owner.is_host && !wanted.runs.empty())
            present.fail_absent(wanted);
    });
    return address;
}

// C linkage makes these the functions that openacc.h declares, whatever the namespace.
#define ACC_ROUTINE extern "C" [[gnu::used, gnu::cold]] inline

// Devices

ACC_ROUTINE int acc_get_num_devices(acc_device_t type) { return device_count(type); }
ACC_ROUTINE int acc_on_device(acc_device_t type) { return type == acc_device_host; }

/// What the device is, whichever accelerator type the program asked for.
ACC_ROUTINE acc_device_t acc_get_device_type()
{
    constexpr unsigned nvidia = 0x10de, amd = 0x1002;
    if (settings::current().type == acc_device_host)
        return acc_device_host;
    if (accelerators().empty())
        return acc_device_none;
    const unsigned vendor = accelerators().front().get_info<sycl::info::device::vendor_id>();
    return vendor == nvidia ? acc_device_nvidia : vendor == amd ? acc_device_radeon : acc_device_not_host;
}

ACC_ROUTINE void acc_set_device_type(acc_device_t type)
{
    if (type != acc_device_none)
        settings::current().type = resolved(type);
}

ACC_ROUTINE void acc_set_device_num(int number, acc_device_t type)
{
    acc_set_device_type(type);
    if (settings::current().type != acc_device_host)
        settings::current().number = number < 0 ? settings::initial().number : number;
    current_device(__func__);
}

ACC_ROUTINE int acc_get_device_num(acc_device_t type)
{
    return type == acc_device_none ? -1 : resolved(type) == acc_device_host ? 0 : settings::current().number;
}

ACC_ROUTINE size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property)
{
    device *found = described(number, type);
    if (!found)
        return 0;
    const lock held(found->mutex);
    const size_t memory = found->hardware.get_info<sycl::info::device::global_mem_size>();
    switch (property) {
    case acc_property_memory: return memory;
    case acc_property_free_memory: return memory - std::min(memory, found->bytes_in_use);
    case acc_property_shared_memory_support: return found->is_host;
    default: return 0;
    }
}

ACC_ROUTINE const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property)
{
    device *found = described(number, type);
    if (!found)
        return nullptr;
    const auto kept = [](const std::string &text) {
        static auto *const texts = new std::set<std::string>;
        const lock held(registry::get().mutex);
        return texts->insert(text).first->c_str();
    };
    switch (property) {
    case acc_property_name: return kept(found->hardware.get_info<sycl::info::device::name>());
    case acc_property_vendor: return kept(found->hardware.get_info<sycl::info::device::vendor>());
    case acc_property_driver: return kept(found->hardware.get_info<sycl::info::device::driver_version>());
    default: return nullptr;
    }
}

ACC_ROUTINE void acc_init_device(int number, acc_device_t type)
{
    if (type != acc_device_none && resolved(type) != acc_device_host)
        directive(__func__, synchronous, open(__func__, resolved(type), number)).run([](table &) {});
}

ACC_ROUTINE void acc_init(acc_device_t type) { acc_init_device(settings::current().number, type); }

ACC_ROUTINE void acc_shutdown_device(int number, acc_device_t type)
{
    if (type == acc_device_none || resolved(type) == acc_device_host)
        return;
    device &closing = open(__func__, resolved(type), number);
    const lock held(closing.mutex);
    closing.shut_down();
}

ACC_ROUTINE void acc_shutdown(acc_device_t type)
{
    for (int number = 0; number < device_count(type); number++)
        acc_shutdown_device(number, type);
}

// Queues

ACC_ROUTINE int acc_async_test(int queue) { return is_idle(settings::current().number, {queue}); }
ACC_ROUTINE int acc_async_test_device(int queue, int number) { return is_idle(number, {queue}); }
ACC_ROUTINE int acc_async_test_all() { return is_idle(settings::current().number, {}); }
ACC_ROUTINE int acc_async_test_all_device(int number) { return is_idle(number, {}); }
ACC_ROUTINE void acc_wait(int queue) { acc::wait(queue); }
ACC_ROUTINE void acc_wait_device(int queue, int number) { wait_on_device(number, queue); }
ACC_ROUTINE void acc_wait_async(int queue, int waiting) { async(waiting).wait(queue); }
ACC_ROUTINE void acc_wait_all() { acc::wait(); }
ACC_ROUTINE void acc_wait_all_device(int number) { wait_on_device(number); }
ACC_ROUTINE void acc_wait_all_async(int waiting) { async(waiting).wait(); }
ACC_ROUTINE void acc_async_wait(int queue) { acc::wait(queue); }
ACC_ROUTINE void acc_async_wait_all() { acc::wait(); }
ACC_ROUTINE int acc_get_default_async() { return settings::current().default_queue; }

ACC_ROUTINE void acc_wait_device_async(int queue, int waiting, int number)
{
    async(waiting).wait_on_device(number, queue);
}

ACC_ROUTINE void acc_wait_all_device_async(int waiting, int number) { async(waiting).wait_on_device(number); }

ACC_ROUTINE int acc_wait_any_device(int count, int *queues, int number)
{
    if (std::count(queues, queues + std::max(count, 0), acc_async_sync) >= count)
        return -1;
    for (;; std::this_thread::yield())
        for (int index = 0; index < count; index++)
            if (queues[index] != acc_async_sync && is_idle(number, {queues[index]}))
                return index;
}

ACC_ROUTINE int acc_wait_any(int count, int *queues)
{
    return acc_wait_any_device(count, queues, settings::current().number);
}

ACC_ROUTINE void acc_set_default_async(int queue)
{
    settings::current().default_queue = queue == acc_async_default ? settings().default_queue : async(queue).id;
}

// Host data and its device copy

ACC_ROUTINE void *acc_copyin(void *host, size_t size) { return entered(__func__, copyin, host, size); }
ACC_ROUTINE void *acc_pcopyin(void *host, size_t size) { return entered(__func__, copyin, host, size); }
ACC_ROUTINE void *acc_present_or_copyin(void *host, size_t size) { return entered(__func__, copyin, host, size); }
ACC_ROUTINE void *acc_create(void *host, size_t size) { return entered(__func__, create, host, size); }
ACC_ROUTINE void *acc_pcreate(void *host, size_t size) { return entered(__func__, create, host, size); }
ACC_ROUTINE void *acc_present_or_create(void *host, size_t size) { return entered(__func__, create, host, size); }

/// Defines `name_async`, which does what a directive does with one clause.
#define ACC_RANGE_ASYNC(name, directive, kind)                                                                        \
    ACC_ROUTINE void name##_async(void *host, size_t size, int queue)                                                 \
    {                                                                                                                 \
        directive(#name, {range(kind, host, size)}, async(queue));                                                    \
    }
#define ACC_RANGE(name, directive, kind)                                                                              \
    ACC_RANGE_ASYNC(name, directive, kind)                                                                            \
    ACC_ROUTINE void name(void *host, size_t size) { name##_async(host, size, acc_async_sync); }
#define ACC_POINTER(name, directive, kind)                                                                            \
    ACC_ROUTINE void name(void **holder) { directive(#name, {pointer(kind, holder)}, synchronous); }                  \
    ACC_ROUTINE void name##_async(void **holder, int queue) { directive(#name, {pointer(kind, holder)}, async(queue)); }

ACC_RANGE_ASYNC(acc_copyin, enter_data, copyin)
ACC_RANGE_ASYNC(acc_create, enter_data, create)
ACC_RANGE(acc_copyout, exit_data, copyout)
ACC_RANGE(acc_copyout_finalize, exit_data_finalize, copyout)
ACC_RANGE(acc_delete, exit_data, delete_)
ACC_RANGE(acc_delete_finalize, exit_data_finalize, delete_)
ACC_RANGE(acc_update_device, update, to_device)
ACC_RANGE(acc_update_self, update, to_host)
ACC_POINTER(acc_attach, enter_data, attach)
ACC_POINTER(acc_detach, exit_data, detach)
ACC_POINTER(acc_detach_finalize, exit_data_finalize, detach)

ACC_ROUTINE void *acc_deviceptr(void *host) { return device_pointer(__func__, host); }

ACC_ROUTINE int acc_is_present(void *host, size_t size)
{
    bool is_present;
    perform(__func__, batched, [&](const table &present) {
        const block *found = present.holding(bytes(host));
        is_present = present.owner.is_host || (found && size <= size_t(found->host + found->size - bytes(host)));
    });
    return is_present;
}

/// For `accport verify`: the size of the block that a pointer leads to, or 0, and where it starts on each side.
ACC_ROUTINE size_t accport_block(const void *pointer, char **host, char **device)
{
    block found{};
    perform(__func__, batched, [&](const table &present) {
        if (const block *reached = present.reached_by(bytes(pointer)))
            found = *reached;
    });
    *host = found.host;
    *device = found.device;
    return found.size;
}

ACC_ROUTINE void *acc_hostptr(void *address)
{
    void *host;
    perform(__func__, batched, [&](const table &present) {
        host = present.owner.is_host ? address : nullptr;
        for (const auto &[start, found] : present.owner.present)
            if (found.device <= address && address < found.device + found.size)
                host = found.host + (bytes(address) - found.device);
    });
    return host;
}

// Device memory that the program manages

ACC_ROUTINE void *acc_malloc(size_t size)
{
    void *memory = nullptr;
    if (size != 0)
        perform(__func__, batched, [&](table &present) { memory = present.owner.allocate(size); });
    return memory;
}

ACC_ROUTINE void acc_free(void *memory)
{
    perform(__func__, synchronous, [&](table &present) {
        if (memory && !present.owner.release(memory))
            fail(present.position, "%p did not come from acc_malloc", memory);
    });
}

ACC_ROUTINE void acc_map_data(void *host, void *memory, size_t size)
{
    perform(__func__, batched, [&](table &present) {
        if (present.owner.is_host || size == 0)
            return;
        if (!host || !memory)
            fail(present.position, "an address is null");
        if (const block *found = present.overlapping(bytes(host), bytes(host) + size))
            fail(present.position, "%zu bytes at %p are already present: %s mapped %zu bytes at %p", size, host,
                 found->position, found->size, static_cast<void *>(found->host));
        const block borrowed{bytes(host), bytes(memory), size, present.position, 0, 1, true};
        present.owner.present.emplace(borrowed.host, borrowed);
    });
}

ACC_ROUTINE void acc_unmap_data(void *host)
{
    perform(__func__, synchronous, [&](table &present) {
        if (present.owner.is_host)
            return;
        const block *found = present.holding(bytes(host));
        if (!found || found->host != host || !found->is_borrowed)
            fail(present.position, "%p was not mapped by acc_map_data", host);
        if (found->structured > 0)
            fail(present.position, "%zu bytes at %p are still in use by a construct", found->size, host);
        present.erase(*found);
    });
}

#define ACC_MEMCPY(name, is_upload)                                                                                   \
    ACC_ROUTINE void name##_async(void *to, void *from, size_t size, int queue)                                       \
    {                                                                                                                 \
        copy_bytes(#name, to, from, size, queue, is_upload);                                                          \
    }                                                                                                                 \
    ACC_ROUTINE void name(void *to, void *from, size_t size) { name##_async(to, from, size, acc_async_sync); }

ACC_MEMCPY(acc_memcpy_to_device, true)
ACC_MEMCPY(acc_memcpy_from_device, false)

ACC_ROUTINE void acc_memcpy_device_async(void *to, void *from, size_t size, int queue)
{
    perform("acc_memcpy_device", async(queue), [&](table &present) {
        if (size != 0 && to != from)
            present.queue.submit([&](sycl::handler &handler) { handler.memcpy(to, from, size); });
    });
}

ACC_ROUTINE void acc_memcpy_device(void *to, void *from, size_t size)
{
    acc_memcpy_device_async(to, from, size, acc_async_sync);
}

/// Goes through the host and waits, since SYCL copies only within one context.
ACC_ROUTINE void acc_memcpy_d2d_async(void *to, void *from, size_t size, int to_number, int from_number, int queue)
{
    const char *routine = "acc_memcpy_d2d";
    std::vector<char> staged(size);
    const auto step = [&](int number, queue_id on, void *target, void *source, bool is_upload) {
        directive transfer(routine, on, open(routine, settings::current().type, number));
        transfer.run([&](table &present) { present.move(target, source, size, is_upload); });
        transfer.wait();
    };
    step(from_number, async(queue), staged.data(), required(routine, from_number, from, size), false);
    step(to_number, synchronous, required(routine, to_number, to, size), staged.data(), true);
}

ACC_ROUTINE void acc_memcpy_d2d(void *to, void *from, size_t size, int to_number, int from_number)
{
    acc_memcpy_d2d_async(to, from, size, to_number, from_number, acc_async_sync);
}

#undef ACC_MEMCPY
#undef ACC_POINTER
#undef ACC_RANGE
#undef ACC_RANGE_ASYNC
#undef ACC_ROUTINE

} // namespace acc::detail
