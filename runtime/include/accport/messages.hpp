// `printf` and `assert` for kernels. They record their arguments, and `region::print` formats them on the host.
#pragma once

#include <sycl/sycl.hpp>
#include <type_traits>

#include "../accport_messages.h"

namespace acc {
namespace detail {

template <class T> unsigned words_of(T value)
{
    if constexpr (std::is_pointer_v<T>) {
        unsigned length = 0;
        while (value[length])
            length++;
        return length / 4 + 1;
    } else {
        return 2;
    }
}

template <class T> void append(unsigned *&word, T value)
{
    if constexpr (std::is_pointer_v<T>) {
        for (unsigned k = 0; (reinterpret_cast<char *>(word)[k] = value[k]); k++) {}
    } else {
        using wide = std::conditional_t<std::is_floating_point_v<T>, double, long>;
        const auto bits = sycl::bit_cast<unsigned long>(static_cast<wide>(value));
        word[0] = static_cast<unsigned>(bits);
        word[1] = static_cast<unsigned>(bits >> 32);
    }
    word += words_of(value);
}

using shared_word = sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, sycl::memory_scope::device>;

template <class... Values> void record(unsigned *buffer, unsigned channel, Values... values)
{
    const unsigned size = (2 + ... + words_of(values));
    // A full buffer takes no more, so the count cannot wrap around.
    const shared_word asked(buffer[0]);
    const unsigned at = asked.load() > ACCPORT_MESSAGE_CAPACITY ? ~0u : asked.fetch_add(size);
    if (at > ACCPORT_MESSAGE_CAPACITY)
        return;
    unsigned *word = buffer + ACCPORT_MESSAGE_HEADER + at;
    const bool fits = at + size <= ACCPORT_MESSAGE_CAPACITY;
    *word++ = fits ? size : 0;
    if (fits) {
        *word++ = channel;
        (append(word, values), ...);
    }
}

} // namespace detail

template <class... Values> void print(unsigned *buffer, const char *format, Values... values)
{
    detail::record(buffer, ACCPORT_OUTPUT, format, values...);
}

template <class... Values> void print_error(unsigned *buffer, const char *format, Values... values)
{
    detail::record(buffer, ACCPORT_ERROR, format, values...);
}

/// The work-item goes on. The host aborts when the launch has finished.
template <class Condition> void check(unsigned *buffer, Condition holds, const char *message)
{
    if (!holds) {
        detail::shared_word(buffer[1]).store(1);
        detail::record(buffer, ACCPORT_FAILED_ASSERTION, message);
    }
}

} // namespace acc
