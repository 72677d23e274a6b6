// The functions whose results are exact, and those that take floating-point numbers apart. Drivers fold comparisons
// that only NaN fails, so classification goes by the bits.

fn from_bits_f32(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn from_bits_f64(bits: u64) -> f64 { return bitcast<f64>(bits); }

fn infinity_f32() -> f32 { return from_bits_f32(0x7f800000); }

fn infinity_f64() -> f64 { return from_bits_f64(0x7ff0000000000000); }

fn nan_f32() -> f32 { return from_bits_f32(0x7fc00000); }

fn nan_f64() -> f64 { return from_bits_f64(0x7ff8000000000000); }

// The sign, the exponent and the first 20 bits of the fraction.
fn high_word(x: f64) -> i32 { return i32(bitcast<u64>(x) >> 32); }

fn low_word(x: f64) -> i32 { return i32(bitcast<u64>(x)); }

fn join_words(low: u32, high: u32) -> u64 { return u64(low) | (u64(high) << 32); }

fn isnan_f32(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffff) > 0x7f800000; }

fn isnan_f64(x: f64) -> bool { return (bitcast<u64>(x) & 0x7fffffffffffffff) > 0x7ff0000000000000; }

fn isfinite_f32(x: f32) -> bool { return (bitcast<u32>(x) & 0x7f800000) != 0x7f800000; }

fn isfinite_f64(x: f64) -> bool { return (high_word(x) & 0x7ff00000) != 0x7ff00000; }

fn isnormal_f32(x: f32) -> bool { return isfinite_f32(x) && (bitcast<u32>(x) & 0x7f800000) != 0; }

fn isnormal_f64(x: f64) -> bool { return isfinite_f64(x) && (high_word(x) & 0x7ff00000) != 0; }

fn signbit_f32(x: f32) -> bool { return bitcast<i32>(x) < 0; }

fn signbit_f64(x: f64) -> bool { return high_word(x) < 0; }

fn is_zero_f32(x: f32) -> bool { return (bitcast<u32>(x) << 1) == 0; }

fn is_zero_f64(x: f64) -> bool { return x == 0.0; }

fn isinf_T(x: T) -> i32 {
    return select(select(1, -1, signbit_T(x)), 0, isfinite_T(x) || isnan_T(x));
}

// `FP_NAN`, `FP_INFINITE`, `FP_ZERO`, `FP_SUBNORMAL` and `FP_NORMAL` are 0 to 4.
fn fpclassify_T(x: T) -> i32 {
    if !isfinite_T(x) {
        return i32(!isnan_T(x));
    }
    return select(select(3, 2, is_zero_T(x)), 4, isnormal_T(x));
}

fn copysign_f32(x: f32, y: f32) -> f32 {
    return bitcast<f32>((bitcast<u32>(x) & 0x7fffffff) | (bitcast<u32>(y) & 0x80000000));
}

fn copysign_f64(x: f64, y: f64) -> f64 {
    return bitcast<f64>((bitcast<u64>(x) & 0x7fffffffffffffff) | (bitcast<u64>(y) & 0x8000000000000000lu));
}

fn fmax_T(a: T, b: T) -> T { return max(a, b); }

fn fmin_T(a: T, b: T) -> T { return min(a, b); }

fn fdim_T(a: T, b: T) -> T { return select(a - b, 0.0, a <= b); }

fn square_T(x: T) -> T { return x * x; }

// Halves go away from zero; WGSL's `round` takes them to even.
fn round_T(x: T) -> T {
    let whole = trunc(x);
    return copysign_T(abs(whole) + T(abs(x - whole) >= 0.5), x);
}

// A driver's quotient may be off by 2.5 ulp. The residual corrects it, unless an operand is zero or not finite.
fn divide_f32(a: f32, b: f32) -> f32 {
    let quotient = a / b;
    let correction = fma(-quotient, b, a) * (1.0 / b);
    return select(quotient, quotient + correction, abs(correction) < abs(quotient));
}

// Corrected as a quotient is.
fn sqrt_f32(x: f32) -> f32 {
    let root = sqrt(x);
    let correction = 0.5 * (fma(-root, root, x) / root);
    return select(root, root + correction, abs(correction) < root);
}

// For an exponent from -1022 to 1023.
fn power_of_two(exponent: i32) -> f64 { return bitcast<f64>(u64(u32(exponent + 1023) << 20) << 32); }

// `x` and the result must be normal.
fn times_power_of_two(x: f64, exponent: i32) -> f64 {
    return bitcast<f64>(join_words(u32(low_word(x)), u32(high_word(x) + (exponent << 20))));
}

// The `e` of `x = m * 2^e`, where `m` is from a half to one.
fn frexp_second_f64(x: f64) -> i32 {
    if x == 0.0 || !isfinite_f64(x) {
        return 0;
    }
    let lift = select(54, 0, isnormal_f64(x));
    return ((high_word(x * power_of_two(lift)) >> 20) & 0x7ff) - 1022 - lift;
}

fn frexp_f64(x: f64) -> f64 {
    if x == 0.0 || !isfinite_f64(x) {
        return x;
    }
    let normal = x * power_of_two(select(54, 0, isnormal_f64(x)));
    return bitcast<f64>((bitcast<u64>(normal) & 0x800ffffffffffffflu) | 0x3fe0000000000000);
}

// The first product is exact, so a subnormal result is rounded once.
fn ldexp_f64(x: f64, n: i32) -> f64 {
    let exponent = clamp(frexp_second_f64(x) + clamp(n, -4000, 4000), -1100, 1100);
    return frexp_f64(x) * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

fn ilogb_f64(x: f64) -> i32 {
    if x == 0.0 || isnan_f64(x) {
        return -0x80000000;
    }
    return select(0x7fffffff, frexp_second_f64(x) - 1, isfinite_f64(x));
}

fn logb_f64(x: f64) -> f64 {
    if x == 0.0 {
        return -infinity_f64();
    }
    return select(x * x, f64(frexp_second_f64(x) - 1), isfinite_f64(x));
}

fn modf_second_T(x: T) -> T { return trunc(x); }

fn modf_T(x: T) -> T { return copysign_T(select(x - trunc(x), 0.0, isinf_T(x) != 0), x); }

fn nextafter_f32(x: f32, y: f32) -> f32 {
    if isnan_f32(x) || isnan_f32(y) || x == y {
        return select(x + y, y, x == y);
    }
    if is_zero_f32(x) {
        return copysign_f32(from_bits_f32(1), y);
    }
    return bitcast<f32>(bitcast<i32>(x) + select(-1, 1, (x < y) != signbit_f32(x)));
}

fn nextafter_f64(x: f64, y: f64) -> f64 {
    if isnan_f64(x) || isnan_f64(y) || x == y {
        return select(x + y, y, x == y);
    }
    if x == 0.0 {
        return copysign_f64(from_bits_f64(1), y);
    }
    return bitcast<f64>(bitcast<i64>(x) + select(-1li, 1li, (x < y) != signbit_f64(x)));
}

struct LongDivision { rest: f64, low_bits: u32 }

// Divides the magnitudes of two numbers as integers, 11 bits at a time.
fn long_division(x: f64, y: f64) -> LongDivision {
    if !isfinite_f64(x) || isnan_f64(y) || y == 0.0 {
        return LongDivision(nan_f64(), 0);
    }
    if abs(x) < abs(y) {
        return LongDivision(abs(x), 0);
    }
    let divisor = u64(abs(frexp_f64(y)) * power_of_two(53));
    var rest = u64(abs(frexp_f64(x)) * power_of_two(53));
    var quotient = 0u;
    var bits_left = u32(frexp_second_f64(x) - frexp_second_f64(y));
    loop {
        let bits = min(bits_left, 11);
        let digit = (rest << bits) / divisor;
        rest = (rest << bits) - digit * divisor;
        quotient = (quotient << bits) + u32(digit);
        bits_left -= bits;
        if bits_left == 0 {
            break;
        }
    }
    return LongDivision(ldexp_f64(f64(rest), frexp_second_f64(y) - 53), quotient);
}

fn fmod_f64(x: f64, y: f64) -> f64 { return copysign_f64(long_division(x, y).rest, x); }

// As `long_division`, with the quotient rounded to nearest.
fn nearest_division(x: f64, y: f64) -> LongDivision {
    let down = long_division(x, y);
    let other = abs(y) - down.rest;
    if down.rest > other || (down.rest == other && (down.low_bits & 1) == 1) {
        return LongDivision(-other, down.low_bits + 1);
    }
    return down;
}

fn remainder_f64(x: f64, y: f64) -> f64 {
    let rest = nearest_division(x, y).rest;
    return select(rest, -rest, signbit_f64(x));
}

fn remquo_f64(x: f64, y: f64) -> f64 { return remainder_f64(x, y); }

fn remquo_second_f64(x: f64, y: f64) -> i32 {
    let low_bits = i32(nearest_division(x, y).low_bits & 127);
    return select(-low_bits, low_bits, signbit_f64(x) == signbit_f64(y));
}

fn hypot_f64(x: f64, y: f64) -> f64 {
    if isinf_f64(x) != 0 || isinf_f64(y) != 0 {
        return infinity_f64();
    }
    let large = fmax_f64(abs(x), abs(y));
    let exponent = select(select(0, -600, large < 1e-150), 600, large > 1e150);
    let scaled = vec2(x, y) * power_of_two(-exponent);
    return sqrt(fma(scaled.x, scaled.x, scaled.y * scaled.y)) * power_of_two(exponent);
}
