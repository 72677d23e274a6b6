// The numbers of C that SYCL lacks: the functions of <complex.h>, and `long double`.
#pragma once

#include <cmath>
#include <cstdint>

#include <sycl/sycl.hpp>

namespace acc {

template <class Complex> auto real_part(Complex z) { return __real__ z; }
template <class Complex> auto imaginary_part(Complex z) { return __imag__ z; }
template <class Complex> Complex conjugate(Complex z) { return {__real__ z, -__imag__ z}; }
template <class Complex> auto complex_abs(Complex z) { return sycl::hypot(real_part(z), imaginary_part(z)); }
template <class Complex> auto complex_arg(Complex z) { return sycl::atan2(imaginary_part(z), real_part(z)); }
template <class Complex> Complex complex_log(Complex z) { return {sycl::log(complex_abs(z)), complex_arg(z)}; }

template <class Complex> Complex complex_exp(Complex z)
{
    const auto length = sycl::exp(real_part(z)), angle = imaginary_part(z);
    return {length * sycl::cos(angle), angle == 0 ? angle : length * sycl::sin(angle)};
}

/// Finds the larger part of the root first, so that nothing cancels.
template <class Complex> Complex complex_sqrt(Complex z)
{
    const auto x = real_part(z), y = imaginary_part(z);
    const auto larger = sycl::sqrt(complex_abs(z) / 2 + sycl::fabs(x) / 2);
    const auto smaller = larger == 0 ? larger : sycl::fabs(y) / (2 * larger);
    return {x < 0 ? smaller : larger, sycl::copysign(x < 0 ? larger : smaller, y)};
}

template <class Complex> Complex complex_pow(Complex base, Complex power)
{
    return base == 0 ? Complex(power == 0) : complex_exp(power * complex_log(base));
}

/// C's `fpclassify`.
template <class Real> int classify(Real x)
{
    if (!sycl::isfinite(x))
        return sycl::isnan(x) ? FP_NAN : FP_INFINITE;
    return x == 0 ? FP_ZERO : sycl::isnormal(x) ? FP_NORMAL : FP_SUBNORMAL;
}

namespace detail {

/// A `double`, stored as x86-64 stores a `long double`.
struct alignas(16) x87_number {
    static constexpr int bias = 16383 + 63, all_ones = 0x7fff, sign = 0x8000;
    std::uint64_t significand, sign_and_exponent;

    static x87_number of(double value)
    {
        const std::uint64_t negative = sycl::signbit(value) ? sign : 0;
        if (!sycl::isfinite(value))
            return {(sycl::isnan(value) ? 3ULL : 2ULL) << 62, negative | all_ones};
        int exponent;
        const std::uint64_t bits = sycl::frexp(sycl::fabs(value), &exponent) * 0x1p64;
        return {bits, negative | (bits ? exponent - 64 + bias : 0)};
    }

    double value() const
    {
        const int exponent = sign_and_exponent & all_ones;
        const double special = significand << 1 ? NAN : INFINITY;
        const double size = exponent == all_ones ? special : sycl::ldexp(double(significand), exponent - bias);
        return sign_and_exponent & sign ? -size : size;
    }
};

#ifdef __x86_64__
template <class> inline constexpr bool has_x87_numbers = true;
#else
template <class> inline constexpr bool has_x87_numbers = false;
#endif

/// Has the layout of a `long double`, real or complex, and computes as `Value`.
template <class Value> class extended {
    static_assert(has_x87_numbers<Value>, "kernels can only use the `long double` of x86-64");
    static constexpr bool is_complex = sizeof(Value) > sizeof(double);
    x87_number parts[1 + is_complex];

public:
    extended() = default;

    extended(Value value)
    {
        parts[0] = x87_number::of(__real__ value);
        if constexpr (is_complex)
            parts[1] = x87_number::of(__imag__ value);
    }

    Value value() const
    {
        if constexpr (is_complex)
            return {parts[0].value(), parts[1].value()};
        else
            return parts[0].value();
    }

    explicit operator bool() const { return value() != 0; }
    Value operator+() const { return value(); }

    /// Unlike the usual one, gives the number.
    Value operator=(Value next) { return (*this = extended(next)).value(); }
    Value operator+=(Value other) { return *this = value() + other; }
    Value operator-=(Value other) { return *this = value() - other; }
    Value operator*=(Value other) { return *this = value() * other; }
    Value operator/=(Value other) { return *this = value() / other; }
};

} // namespace detail

using long_double = detail::extended<double>;
using long_double_complex = detail::extended<double _Complex>;

} // namespace acc
