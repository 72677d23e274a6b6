// Exponentials, logarithms and powers. Each polynomial is a Chebyshev fit on its reduced range. A product that must be
// exact has factors with few bits, so that nothing depends on whether the driver fuses `fma`.

// Its product with any exponent is exact.
const ln2_high = 0.6931471805592082;

const ln2_low = 7.371002565167799e-13;

// Adding this rounds a number to an integer, which is left in the low word.
const rounding_shift = 6755399441055744.0;

// `x`, cut to its first `count` significant bits.
fn leading_bits(x: f64, count: u32) -> f64 {
    return bitcast<f64>(bitcast<u64>(x) & (0xfffffffffffffffflu << (53 - count)));
}

// (e^r - 1 - r) / r^2, for |r| up to ln(2) / 2.
fn exp_series(r: f64) -> f64 {
    var p = fma(r, 2.5100517067561994e-08, 2.762012357888969e-07);
    p = fma(p, r, 2.7557268151821757e-06);
    p = fma(p, r, 2.48015212220707e-05);
    p = fma(p, r, 0.00019841269863288475);
    p = fma(p, r, 0.001388888891726128);
    p = fma(p, r, 0.008333333333329997);
    p = fma(p, r, 0.04166666666662403);
    p = fma(p, r, 0.16666666666666669);
    p = fma(p, r, 0.5000000000000001);
    return p;
}

// e^(high + low), where `low` is below 1e-4.
fn exp_of_sum(high: f64, low: f64) -> f64 {
    let shifted = fma(high, 1.4426950408889634, rounding_shift);
    let k = shifted - rounding_shift;
    let r = fma(k, -ln2_low, fma(k, -ln2_high, high)) + low;
    let reduced = fma(fma(exp_series(r), r, 1.0), r, 1.0);
    let exponent = low_word(shifted);
    if (high_word(high) & 0x7fffffff) < 0x40860000 { // Below 704.
        return times_power_of_two(reduced, exponent);
    }
    if abs(high) < 1000.0 {
        return reduced * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    }
    return select(high + infinity_f64(), 0.0, high < 0.0);
}

// e^(x * (high + low)), where `high` has 26 bits and `low` is the rest.
fn exp_of_product(x: f64, high: f64, low: f64) -> f64 {
    let leading = leading_bits(x, 26);
    return exp_of_sum(leading * high, fma(x - leading, high, x * low));
}

fn exp_f64(x: f64) -> f64 { return exp_of_sum(x, -0.0); }

fn exp2_f64(x: f64) -> f64 { return exp_of_product(x, 0.6931471675634384, 1.2996506893889889e-08); }

fn exp10_f64(x: f64) -> f64 { return pow_f64(10.0, x); }

fn expm1_f64(x: f64) -> f64 {
    if !(abs(x) < 40.0) || x == 0.0 {
        return select(exp_f64(x) - 1.0, x, x == 0.0);
    }
    let k = round(x * 1.4426950408889634);
    let r = fma(k, -ln2_low, fma(k, -ln2_high, x));
    let scale = power_of_two(i32(k));
    return fma(fma(exp_series(r) * r, r, r), scale, scale - 1.0);
}

fn exp_f32(x: f32) -> f32 {
    let shifted = fma(x, 1.442695, 12582912.0);
    let k = shifted - 12582912.0;
    let r = fma(k, -1.4286068203094173e-06, fma(k, -0.693145751953125, x));
    var p = fma(r, 0.0013926254, 0.008363196);
    p = fma(p, r, 0.041666554);
    p = fma(p, r, 0.16666577);
    p = fma(p, r, 0.5);
    p = fma(fma(p, r, 1.0), r, 1.0);
    if abs(x) < 87.0 {
        return bitcast<f32>(bitcast<u32>(p) + (bitcast<u32>(shifted) << 23));
    }
    // The result may overflow or be denormal, so it is scaled in two steps.
    let exponent = bitcast<i32>(shifted) - 0x4b400000;
    let halves = bitcast<vec2f>((vec2(exponent >> 1, exponent - (exponent >> 1)) + 127) << vec2(23u));
    let beyond = select(select(0.0, infinity_f32(), x > 0.0), x, isnan_f32(x));
    return select(beyond, p * halves.x * halves.y, abs(x) < 110.0);
}

// The `f` and `k` of `x = (1 + f) * 2^k`, where `1 + f` is within a factor of sqrt(2) of one, for a finite `x > 0`.
fn log_reduce(x: f64) -> vec2<f64> {
    var normal = x;
    var lift = 0;
    if high_word(x) < 0x100000 {
        normal *= power_of_two(54);
        lift = 54;
    }
    let k = (high_word(normal) - 0x3fe6a09e) >> 20;
    return vec2(times_power_of_two(normal, -k) - 1.0, f64(k - lift));
}

fn has_finite_log(x: f64) -> bool { return bitcast<u64>(x) - 1 < 0x7fefffffffffffff; }

// The logarithm of a number that has no finite one.
fn log_limit(x: f64) -> f64 {
    return select(select(x, nan_f64(), x < 0.0), -infinity_f64(), x == 0.0);
}

// With s = f / (2 + f), ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
fn log_f64(x: f64) -> f64 {
    if !has_finite_log(x) {
        return log_limit(x);
    }
    let reduced = log_reduce(x);
    let f = reduced.x;
    let s = f / (2.0 + f);
    let z = s * s;
    var p = fma(z, 0.14616576467144007, 0.1533171134232183);
    p = fma(p, z, 0.1818288943391754);
    p = fma(p, z, 0.222222111305579);
    p = fma(p, z, 0.2857142862600145);
    p = fma(p, z, 0.3999999999989945);
    p = fma(p, z, 0.666666666666667);
    return fma(reduced.y, ln2_high, f + fma(s, fma(z, p, -f), reduced.y * ln2_low));
}

// ln(x) to 63 bits, as 26 and the rest. With `h` the first bits of `s`, atanh(s) = atanh(h) + atanh(d) for a tiny `d`,
// and the first two terms of the series in `h` are exact.
fn log_extended(x: f64) -> vec2<f64> {
    let reduced = log_reduce(x);
    let f = reduced.x;
    let h = leading_bits(f / (2.0 + f), 17);
    let f_high = leading_bits(f, 26);
    let d = (f - 2.0 * h - h * f_high - h * (f - f_high)) / (2.0 + f - h * f);
    let z = h * h;
    let cubes = 2.0 * h * z;
    let cubic = leading_bits(cubes * (1.0 / 3.0), 26);
    var p = fma(z, 0.11723170203557184, 0.11706237144098022);
    p = fma(p, z, 0.1333480466383259);
    p = fma(p, z, 0.15384594963069453);
    p = fma(p, z, 0.18181818335387656);
    p = fma(p, z, 0.22222222221655907);
    p = fma(p, z, 0.28571428571429364);
    p = fma(p, z, 0.4);
    let series = 2.0 * h + cubic;
    let whole = reduced.y * ln2_high;
    let sum = whole + series;
    let lost = (2.0 * h - series + cubic) + (whole - sum + series);
    let thirds = (cubes - 3.0 * cubic + 2.0 * d * d * d) * (1.0 / 3.0);
    let tail = thirds + reduced.y * ln2_low + lost + 2.0 * d + h * z * z * p;
    let high = leading_bits(sum + tail, 26);
    return vec2(high, sum - high + tail);
}

// ln(x) * (high + low), rounded once, so that the logarithm of a power of the base is exact.
fn log_scaled(x: f64, high: f64, low: f64) -> f64 {
    if !has_finite_log(x) {
        return log_limit(x);
    }
    let natural = log_extended(x);
    return natural.x * high + fma(natural.y, high + low, natural.x * low);
}

fn log2_f64(x: f64) -> f64 { return log_scaled(x, 1.4426950216293335, 1.9259629911266175e-08); }

fn log10_f64(x: f64) -> f64 { return log_scaled(x, 0.4342944771051407, 4.798111141615973e-09); }

fn log1p_f64(x: f64) -> f64 {
    let sum = 1.0 + x;
    if sum == 1.0 || !has_finite_log(sum) {
        return select(log_limit(sum), x, sum == 1.0);
    }
    let natural = log_extended(sum);
    return natural.x + (natural.y + (x - (sum - 1.0)) / sum);
}

fn log_f32(x: f32) -> f32 {
    let bits = bitcast<i32>(x);
    if bits < 0x800000 || bits >= 0x7f800000 {
        // A subnormal number is its bits times 2^-149.
        let tiny = select(fma(-149.0, 0.6931472, log(f32(bits))), nan_f32(), bits < 0);
        return select(select(x, tiny, bits < 0x800000), -infinity_f32(), is_zero_f32(x));
    }
    let k = (bits - 0x3f3504f3) >> 23;
    let f = bitcast<f32>(bits - (k << 23)) - 1.0;
    var p = fma(f, -0.076716115, 0.12722077);
    p = fma(p, f, -0.131279666);
    p = fma(p, f, 0.14204954);
    p = fma(p, f, -0.166266184);
    p = fma(p, f, 0.2000123);
    p = fma(p, f, -0.2500078);
    p = fma(p, f, 0.3333333);
    p = fma(p, f, -0.49999998);
    return fma(f32(k), 0.693145751953125, f + fma(p * f, f, f32(k) * 1.4286068203094173e-06));
}

fn pow_f64(x: f64, y: f64) -> f64 {
    let is_whole = trunc(y) == y;
    // Multiplication is quicker for a small power, and exact for a power of an integer that fits.
    if is_whole && y >= 0.0 && (y <= 8.0 || (y <= 64.0 && trunc(x) == x)) {
        var power = 1.0lf;
        var square = x;
        for (var bits = u32(y); bits != 0; bits >>= 1) {
            power = select(power, power * square, (bits & 1) == 1);
            square *= square;
        }
        if y <= 8.0 || abs(power) <= 9007199254740992.0 {
            return power;
        }
    }
    let base = abs(x);
    var magnitude = 1.0lf;
    if isnan_f64(x) || (isnan_f64(y) && x != 1.0) {
        return nan_f64();
    } else if !has_finite_log(base) || !isfinite_f64(y) {
        magnitude = select(select(0.0lf, infinity_f64(), (base > 1.0) == (y > 0.0)), 1.0, base == 1.0);
    } else if x < 0.0 && !is_whole {
        return nan_f64();
    } else {
        let natural = log_extended(base);
        magnitude = exp_of_product(y, natural.x, natural.y);
    }
    let is_odd = is_whole && trunc(0.5 * y) != 0.5 * y;
    return select(magnitude, -magnitude, is_odd && signbit_f64(x));
}

// Newton's method, from an estimate in single precision.
fn cbrt_f64(x: f64) -> f64 {
    if !has_finite_log(abs(x)) {
        return x;
    }
    let exponent = frexp_second_f64(x) + 1200;
    let cube = abs(frexp_f64(x)) * power_of_two(exponent % 3);
    var root = f64(pow(f32(cube), 1.0 / 3.0));
    for (var k = 0; k < 2; k++) {
        root -= fma(root * root, root, -cube) / (3.0 * root * root);
    }
    return copysign_f64(root * power_of_two(exponent / 3 - 400), x);
}

// e^x / 2 for a large `x`, without overflowing first.
fn half_exp(x: f64) -> f64 {
    let root = exp_f64(0.5 * x);
    return 0.5 * root * root;
}

fn sinh_f64(x: f64) -> f64 {
    if abs(x) > 700.0 {
        return copysign_f64(half_exp(abs(x)), x);
    }
    let t = expm1_f64(abs(x));
    return copysign_f64(0.5 * (t + t / (t + 1.0)), x);
}

fn cosh_f64(x: f64) -> f64 {
    if abs(x) > 700.0 {
        return half_exp(abs(x));
    }
    let e = exp_f64(abs(x));
    return 0.5 * e + 0.5 / e;
}

fn tanh_f64(x: f64) -> f64 {
    let t = expm1_f64(2.0 * abs(x));
    return copysign_f64(select(t / (t + 2.0), 1.0, abs(x) > 20.0), x);
}

fn asinh_f64(x: f64) -> f64 {
    let a = abs(x);
    if a > 1e9 {
        return copysign_f64(log_f64(a) + 0.6931471805599453, x);
    }
    return copysign_f64(log1p_f64(a + a * a / (1.0 + sqrt(fma(a, a, 1.0)))), x);
}

fn acosh_f64(x: f64) -> f64 {
    if x > 1e9 || x < 1.0 {
        return select(log_f64(x) + 0.6931471805599453, nan_f64(), x < 1.0);
    }
    let t = x - 1.0;
    return log1p_f64(t + sqrt(fma(t, t, 2.0 * t)));
}

fn atanh_f64(x: f64) -> f64 {
    let a = abs(x);
    return copysign_f64(select(0.5 * log1p_f64(2.0 * a / (1.0 - a)), nan_f64(), a > 1.0), x);
}
