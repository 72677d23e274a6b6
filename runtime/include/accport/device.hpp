// Devices, their queues and their memory. A device is opened on first use and lives as long as the process.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <sycl/sycl.hpp>

#include "../openacc.h"

namespace acc::detail {

/// Reports a run-time error at `position`, a `file:line` or a routine's name, and ends the program.
[[noreturn, gnu::format(printf, 2, 3)]] inline void fail(const char *position, const char *format, ...)
{
    std::fflush(nullptr);
    std::va_list values;
    va_start(values, format);
    std::fprintf(stderr, "%s: error: ", position);
    std::vfprintf(stderr, format, values);
    std::fputc('\n', stderr);
    va_end(values);
    std::_Exit(EXIT_FAILURE); // exit handlers would wait for a device that may never finish
}

inline std::string environment(const char *name)
{
    const char *value = std::getenv(name);
    return value ? value : "";
}

/// What ACCPORT_PROFILE=1 prints at exit.
struct profile {
    struct total {
        unsigned long long count = 0, bytes = 0;
        double milliseconds = 0;
    };
    std::map<std::string, total> kernels;
    total uploads, downloads;

    static bool is_on()
    {
        static const bool on = !environment("ACCPORT_PROFILE").empty() && environment("ACCPORT_PROFILE") != "0";
        return on;
    }

    void print(const std::string &device_name) const
    {
        std::fprintf(stderr, "accport profile on %s (SYCL)\n", device_name.c_str());
        for (const auto &[position, kernel] : kernels)
            std::fprintf(stderr, "  %-24s %8llu %-9s %12.3f ms\n", position.c_str(), kernel.count,
                         kernel.count == 1 ? "launch" : "launches", kernel.milliseconds);
        for (const auto &[label, moved] : {std::pair("to the device", uploads), std::pair("to the host", downloads)})
            std::fprintf(stderr, "  %-24s %8llu %-9s %12llu bytes\n", label, moved.count,
                         moved.count == 1 ? "transfer" : "transfers", moved.bytes);
    }
};

using events = std::vector<sycl::event>;

inline bool have_finished(const events &work)
{
    return std::all_of(work.begin(), work.end(), [](const sycl::event &event) {
        return event.get_info<sycl::info::event::command_execution_status>() ==
               sycl::info::event_command_status::complete;
    });
}

/// An in-order queue.
struct stream {
    sycl::queue queue;
    /// The last command, then the work of other queues that the next command waits for.
    events pending;

    sycl::event submit(const std::function<void(sycl::handler &)> &command)
    {
        const sycl::event event = queue.submit([&](sycl::handler &handler) {
            if (pending.size() > has_command)
                handler.depends_on(pending);
            command(handler);
        });
        pending.assign(1, event);
        has_command = true;
        return event;
    }

    void await(const events &work)
    {
        for (const sycl::event &event : work)
            if (std::find(pending.begin(), pending.end(), event) == pending.end())
                pending.push_back(event);
    }

    bool has_command = false;
};

/// Host memory that has a copy on a device.
struct block {
    char *host, *device;
    std::size_t size;
    /// The directive that mapped it.
    const char *position;
    long structured = 0, dynamic = 0;
    /// From acc_map_data: the program owns the device memory.
    bool is_borrowed = false;
    /// The pointers through which it was mapped, where they lie outside it.
    std::vector<const char *> origins = {};
};

struct attachment {
    long count;
    const char *target;
};

/// Hold `mutex` to use anything here but the constants.
class device {
public:
    const sycl::device hardware;
    /// The host as a device: a CPU that works on the program's own memory.
    const bool is_host;
    const bool is_cpu = hardware.is_cpu();
    const std::size_t compute_units = hardware.get_info<sycl::info::device::max_compute_units>();
    const std::size_t most_lanes = hardware.get_info<sycl::info::device::max_work_group_size>();
    const sycl::context context{hardware};

    std::recursive_mutex mutex;
    std::map<const char *, block> present;
    /// By the host address of the pointer.
    std::map<const char *, attachment> attachments;
    /// How many file-scope `declare` directives have been applied.
    std::size_t declared = 0;
    std::size_t bytes_in_use = 0;
    profile totals;

    device(const sycl::device &hardware, bool is_host) : hardware(hardware), is_host(is_host) {}

    stream &queue(int id)
    {
        if (const auto found = streams.find(id); found != streams.end())
            return found->second;
        const sycl::property::queue::in_order in_order;
        const auto properties = profile::is_on()
                                    ? sycl::property_list{in_order, sycl::property::queue::enable_profiling()}
                                    : sycl::property_list{in_order};
        return streams.emplace(id, stream{{context, hardware, report, properties}, {}}).first->second;
    }

    events all_work() const
    {
        events work;
        for (const auto &[id, stream] : streams)
            work.insert(work.end(), stream.pending.begin(), stream.pending.end());
        return work;
    }

    /// Gives null if the memory is exhausted.
    char *allocate(std::size_t size)
    {
        reclaim();
        char *memory = take(capacity(size));
        if (!memory) {
            trim();
            memory = take(capacity(size));
        }
        if (memory) {
            sizes[memory] = size;
            bytes_in_use += size;
        }
        return memory;
    }

    /// The memory is reused once the work that is queued now has finished. False if it is not from `allocate`.
    bool release(void *memory)
    {
        const auto found = sizes.find(memory);
        if (found == sizes.end())
            return false;
        bytes_in_use -= found->second;
        retired.push_back({static_cast<char *>(memory), capacity(found->second), all_work()});
        sizes.erase(found);
        return true;
    }

    void reclaim()
    {
        for (; !retired.empty() && have_finished(retired.front().users); retired.pop_front()) {
            const retiree &oldest = retired.front();
            if (oldest.capacity <= largest_pooled)
                pool[oldest.capacity].push_back(oldest.memory);
            else
                sycl::free(oldest.memory, context);
        }
    }

    /// Waits for all work, and hands unused memory back to the driver.
    void trim()
    {
        sycl::event::wait_and_throw(all_work());
        reclaim();
        for (const auto &[capacity, spares] : pool)
            for (char *memory : spares)
                sycl::free(memory, context);
        pool.clear();
    }

    void shut_down()
    {
        while (!sizes.empty())
            release(sizes.begin()->first);
        trim();
        present.clear();
        attachments.clear();
        declared = 0;
    }

private:
    static constexpr std::size_t largest_pooled = 1 << 20;

    struct retiree {
        char *memory;
        std::size_t capacity;
        events users;
    };

    std::map<int, stream> streams;
    std::map<void *, std::size_t> sizes;
    std::deque<retiree> retired;
    std::map<std::size_t, std::vector<char *>> pool;

    /// Always whole words, since an atomic operation on a narrow type uses the word around it.
    static std::size_t capacity(std::size_t size)
    {
        std::size_t rounded = 64;
        while (rounded < size && rounded < largest_pooled)
            rounded *= 2;
        return std::max(rounded, size + -size % 64);
    }

    char *take(std::size_t capacity)
    {
        const auto spares = pool.find(capacity);
        if (spares == pool.end() || spares->second.empty())
            return sycl::malloc<char>(capacity, hardware, context,
                                      is_host ? sycl::usm::alloc::shared : sycl::usm::alloc::device);
        char *memory = spares->second.back();
        spares->second.pop_back();
        return memory;
    }

    static void report(const sycl::exception_list &errors)
    {
        for (const std::exception_ptr &error : errors) {
            try {
                std::rethrow_exception(error);
            } catch (const std::exception &failure) {
                fail("accport", "the device failed: %s", failure.what());
            }
        }
    }
};

using lock = std::lock_guard<std::recursive_mutex>;

/// The device that SYCL prefers, and those like it on its platform. Every accelerator type names these.
inline const std::vector<sycl::device> &accelerators()
{
    static const auto *const found = []() -> std::vector<sycl::device> * {
        try {
            const sycl::device best(sycl::default_selector_v);
            return new auto(best.get_platform().get_devices(best.get_info<sycl::info::device::device_type>()));
        } catch (const sycl::exception &) {
            return new std::vector<sycl::device>;
        }
    }();
    return *found;
}

/// A host thread's choice of device and of default queue.
struct settings {
    acc_device_t type = acc_device_not_host;
    int number = 0;
    int default_queue = 0;

    /// From ACC_DEVICE_TYPE and ACC_DEVICE_NUM.
    static settings initial()
    {
        settings chosen;
        std::string type = environment("ACC_DEVICE_TYPE");
        for (char &letter : type)
            letter = std::tolower(static_cast<unsigned char>(letter));
        if (type == "host" || type == "multicore")
            chosen.type = acc_device_host;
        else if (type == "nvidia" || type == "radeon")
            chosen.type = type == "nvidia" ? acc_device_nvidia : acc_device_radeon;
        else if (!type.empty() && type != "default" && type != "not_host")
            fail("ACC_DEVICE_TYPE", "`%s` is none of host, not_host, default, nvidia and radeon", type.c_str());

        const std::string number = environment("ACC_DEVICE_NUM");
        if (number.size() > 9 || number.find_first_not_of("0123456789") != std::string::npos)
            fail("ACC_DEVICE_NUM", "`%s` is not a device number", number.c_str());
        chosen.number = std::atoi(number.c_str());
        return chosen;
    }

    static settings &current()
    {
        thread_local settings own = initial();
        return own;
    }
};

/// The open devices, by number; the host's is -1. Never destroyed, since SYCL's own state may go first.
struct registry {
    std::recursive_mutex mutex;
    std::map<int, device> devices;

    static registry &get()
    {
        static registry *const only = [] {
            accelerators(); // starts SYCL, whose exit handlers must run after ours
            std::atexit(finish);
            return new registry;
        }();
        return *only;
    }

    static void finish()
    {
        const lock all(get().mutex);
        for (auto &[number, device] : get().devices) {
            const lock one(device.mutex);
            sycl::event::wait_and_throw(device.all_work());
            if (profile::is_on())
                device.totals.print(device.hardware.get_info<sycl::info::device::name>());
        }
    }
};

inline device &open(const char *position, acc_device_t type, int number)
{
    const bool is_host = type == acc_device_host;
    const int count = accelerators().size();
    if (count == 0)
        fail(position, "there is no SYCL device; install your GPU's SYCL plug-in, or Intel's OpenCL CPU runtime");
    if (!is_host && (number < 0 || number >= count))
        fail(position, "there is no device %d; the devices are numbered 0 to %d", number, count - 1);

    registry &open = registry::get();
    const lock held(open.mutex);
    if (const auto found = open.devices.find(is_host ? -1 : number); found != open.devices.end())
        return found->second;
    if (!is_host)
        return open.devices.try_emplace(number, accelerators()[number], false).first->second;
    const auto cpus = sycl::device::get_devices(sycl::info::device_type::cpu);
    if (cpus.empty())
        fail(position, "the device type `host` needs a SYCL CPU device; install Intel's OpenCL CPU runtime");
    return open.devices.try_emplace(-1, cpus.front(), true).first->second;
}

inline device &current_device(const char *position)
{
    return open(position, settings::current().type, settings::current().number);
}

} // namespace acc::detail
