// What kernels need where C allows more than SYCL does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <sycl/sycl.hpp>

#include "../openacc.h"

namespace acc {

/// A pointer to the rows of a variable-length array, a type that kernels may not have. For `double a[n][m]`,
/// `acc::vla(&a[0][0], m)` is subscripted as `a` is.
template <class T, int Rank = 1> struct vla {
    T *first;
    std::array<std::ptrdiff_t, Rank> lengths;

    template <class... Lengths>
    explicit vla(T *first, Lengths... lengths) : first(first), lengths{static_cast<std::ptrdiff_t>(lengths)...}
    {
    }

    operator vla<const T, Rank>() const
    {
        return std::apply([this](auto... each) { return vla<const T, Rank>(first, each...); }, lengths);
    }

    /// The number of `T`s in a row.
    std::ptrdiff_t stride() const
    {
        return std::apply([](auto... each) { return (each * ...); }, lengths);
    }

    vla operator+(std::ptrdiff_t rows) const
    {
        vla moved = *this;
        moved.first += rows * stride();
        return moved;
    }

    vla operator-(std::ptrdiff_t rows) const { return *this + -rows; }

    auto operator[](std::ptrdiff_t row) const
    {
        T *start = (*this + row).first;
        if constexpr (Rank == 1)
            return start;
        else
            return std::apply([=](auto, auto... inner) { return vla<T, Rank - 1>(start, inner...); }, lengths);
    }

    auto operator*() const { return (*this)[0]; }
};

template <class T, class... Lengths> vla(T *, Lengths...) -> vla<T, sizeof...(Lengths)>;

/// `acc_on_device(asked)` in a kernel that runs on a device of type `current`.
inline int on_device(acc_device_t current, int asked)
{
    return asked != acc_device_none && (asked == acc_device_host) == (current == acc_device_host);
}

/// The number of iterations of `for (i = first; i < end; i++)`.
template <class First, class End> std::size_t trip_count(First first, End end)
{
    return first < end ? std::size_t(end) - std::size_t(first) : 0;
}

/// An atomic view of a 32- or 64-bit number.
template <class T> auto atomic(T &place)
{
    using plain = std::remove_cv_t<T>;
    return sycl::atomic_ref<plain, sycl::memory_order::relaxed, sycl::memory_scope::device>(const_cast<plain &>(place));
}

/// Reads an array's worth of elements from `first` on, in one access if they are aligned for it.
template <class T, std::size_t Count> void load_block(T (&block)[Count], const T &first)
{
    using words = sycl::vec<std::uint32_t, sizeof block / 4>;
    if (reinterpret_cast<std::uintptr_t>(&first) % sizeof(words) == 0) {
        const words packed = *reinterpret_cast<const words *>(&first);
        std::memcpy(block, &packed, sizeof block);
    } else {
        std::memcpy(block, &first, sizeof block);
    }
}

template <class T, std::size_t Count> void store_block(const T (&block)[Count], T &first)
{
    using words = sycl::vec<std::uint32_t, sizeof block / 4>;
    if (reinterpret_cast<std::uintptr_t>(&first) % sizeof(words) == 0)
        *reinterpret_cast<words *>(&first) = sycl::bit_cast<words>(block);
    else
        std::memcpy(&first, block, sizeof block);
}

template <class T> struct change {
    T before, after;
};

/// Replaces `place` with `next(place)` in one step. A narrow type is exchanged with the word that holds it.
template <class T, class Next> auto atomic_update(T &place, Next next)
{
    using plain = std::remove_cv_t<T>;
    using word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    using narrow = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
    using bits = std::conditional_t<sizeof(T) < 4, narrow, word>;
    char *address = reinterpret_cast<char *>(const_cast<plain *>(&place));
    const unsigned offset = reinterpret_cast<std::uintptr_t>(address) % sizeof(word), shift = 8 * offset;
    const auto holder = atomic(*reinterpret_cast<word *>(address - offset));
    for (word seen = holder.load();;) {
        const bits old = seen >> shift;
        const plain before = sycl::bit_cast<plain>(old), after = static_cast<plain>(next(before));
        if (holder.compare_exchange_weak(seen, seen ^ word(old ^ sycl::bit_cast<bits>(after)) << shift))
            return change<plain>{before, after};
    }
}

/// As sycl::group_broadcast, for any number.
template <class Group, class T> T group_broadcast(Group group, T value, std::size_t lane = 0)
{
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        return static_cast<T>(sycl::group_broadcast(group, +value, lane));
    } else {
        auto words = sycl::bit_cast<std::array<std::uint64_t, sizeof(T) / 8>>(value);
        for (std::uint64_t &word : words)
            word = sycl::group_broadcast(group, word, lane);
        return sycl::bit_cast<T>(words);
    }
}

namespace detail {

template <class Operation> inline constexpr bool is_maximum = std::is_same_v<Operation, sycl::maximum<>>;
template <class Operation> inline constexpr bool is_minimum = std::is_same_v<Operation, sycl::minimum<>>;

/// A NaN never wins a floating-point maximum or minimum.
template <class Operation, class T> T combine(Operation operation, T first, T second)
{
    if constexpr (std::is_floating_point_v<T> && is_maximum<Operation>)
        return sycl::fmax(first, second);
    else if constexpr (std::is_floating_point_v<T> && is_minimum<Operation>)
        return sycl::fmin(first, second);
    else
        return static_cast<T>(operation(+first, +second));
}

} // namespace detail

/// As sycl::reduce_over_group, for any number and any of OpenACC's operators.
template <class Group, class T, class Operation> T reduce_over_group(Group group, T value, Operation operation)
{
    if constexpr (std::is_same_v<Operation, sycl::logical_and<>>) {
        return static_cast<T>(sycl::all_of_group(group, static_cast<bool>(value)));
    } else if constexpr (std::is_same_v<Operation, sycl::logical_or<>>) {
        return static_cast<T>(sycl::any_of_group(group, static_cast<bool>(value)));
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        if constexpr (std::is_floating_point_v<T> && (detail::is_maximum<Operation> || detail::is_minimum<Operation>))
            value = detail::combine(operation, value, sycl::known_identity_v<Operation, T>);
        return static_cast<T>(sycl::reduce_over_group(group, +value, operation));
    } else {
        // SYCL's collectives do not know this type, so the lanes take turns to show their values.
        T total = acc::group_broadcast(group, value);
        for (std::size_t lane = 1; lane < group.get_local_linear_range(); lane++)
            total = detail::combine(operation, total, acc::group_broadcast(group, value, lane));
        return total;
    }
}

} // namespace acc
