// Data clauses, as values. copyin(a[0:n][1:m]) is acc::copyin("a", a, n, acc::section(1, m)), and copy(x) is
// acc::copy("x", &x).
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "kernel.hpp"

namespace acc {

/// `[first:count]`. A bare count starts at zero.
struct section {
    std::ptrdiff_t first, count;

    explicit section(std::ptrdiff_t count) : first(0), count(count) {}
    section(std::ptrdiff_t first, std::ptrdiff_t count) : first(first), count(count) {}
};

namespace detail {

enum class action { copy, copyin, copyout, create, present, no_create, remove, attach, detach };

struct dimension {
    section range;
    /// In bytes.
    std::ptrdiff_t stride;
    /// The next dimension subscripts pointers, and not arrays.
    bool holds_pointers;
};

template <class T> char *bytes(T *address)
{
    return (char *)address; // drops every qualifier, `restrict` too
}

template <class T, int Rank> char *bytes(vla<T, Rank> rows)
{
    return bytes(rows.first);
}

} // namespace detail

/// One variable of a data clause.
struct mapping {
    detail::action action;
    const char *name;
    char *base = nullptr;
    /// Where the pointer `base` is stored. If that memory is present, its device copy is attached.
    char *holder = nullptr;
    std::vector<detail::dimension> dimensions = {};
    bool zeroes = false, is_inferred = false;

    /// The `zero` modifier.
    mapping zero() &&
    {
        zeroes = true;
        return std::move(*this);
    }

    /// No clause asked for this, and the extent comes from the subscripts. Whatever is present is used as it is.
    mapping inferred() &&
    {
        is_inferred = true;
        return std::move(*this);
    }
};

namespace detail {

struct clause {
    detail::action action;

    template <class Base, class... Sections>
    mapping operator()(const char *name, Base &&base, Sections... sections) const
    {
        mapping result{action, name};
        if constexpr (std::is_lvalue_reference_v<Base> && !std::is_array_v<std::remove_reference_t<Base>>)
            result.holder = bytes(&base);
        if constexpr (sizeof...(sections) == 0)
            describe(result, base, section(1));
        else
            describe(result, base, section(sections)...);
        return result;
    }

private:
    /// Each overload ends by setting `base`, so the outermost call decides it.
    template <class T, class... Rest> static void describe(mapping &result, T *base, section range, Rest... rest)
    {
        constexpr bool is_last = sizeof...(rest) == 0;
        using element = std::conditional_t<std::is_void_v<T>, char, T>;
        result.dimensions.push_back({range, sizeof(element), !is_last && !std::is_array_v<T>});
        if constexpr (!is_last)
            describe(result, static_cast<decltype(&**base)>(nullptr), rest...);
        result.base = bytes(base);
    }

    template <class T, int Rank, class... Rest>
    static void describe(mapping &result, vla<T, Rank> rows, section range, Rest... rest)
    {
        result.dimensions.push_back({range, rows.stride() * std::ptrdiff_t(sizeof(T)), false});
        if constexpr (sizeof...(rest) != 0)
            describe(result, rows[0], rest...);
        result.base = bytes(rows);
    }
};

} // namespace detail

inline constexpr detail::clause copy{detail::action::copy};
inline constexpr detail::clause copyin{detail::action::copyin};
inline constexpr detail::clause copyout{detail::action::copyout};
inline constexpr detail::clause create{detail::action::create};
inline constexpr detail::clause present{detail::action::present};
inline constexpr detail::clause no_create{detail::action::no_create};
inline constexpr detail::clause delete_{detail::action::remove};
inline constexpr detail::clause attach{detail::action::attach};
inline constexpr detail::clause detach{detail::action::detach};

/// The clauses of `update`.
inline constexpr detail::clause to_device{detail::action::copyin};
inline constexpr detail::clause to_host{detail::action::copyout};

} // namespace acc
