// Complex numbers, as vectors of their real and imaginary parts.

alias c32 = vec2<f32>;

alias c64 = vec2<f64>;

fn conj_T(z: T) -> T { return T(z.x, -z.y); }

fn complex_multiply_T(a: vec2<T>, b: vec2<T>) -> vec2<T> {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Smith's method, which does not square the divisor.
fn complex_divide_f64(a: c64, b: c64) -> c64 {
    if b.y == 0.0 {
        return a / b.x;
    }
    if abs(b.x) < abs(b.y) {
        let ratio = b.x / b.y;
        return c64(a.x * ratio + a.y, a.y * ratio - a.x) / (b.x * ratio + b.y);
    }
    let ratio = b.y / b.x;
    return c64(a.y * ratio + a.x, a.y - a.x * ratio) / (b.y * ratio + b.x);
}

fn complex_divide_f32(a: c32, b: c32) -> c32 { return c32(complex_divide_f64(c64(a), c64(b))); }

fn cabs_c64(z: c64) -> f64 { return hypot_f64(z.x, z.y); }

fn carg_c64(z: c64) -> f64 { return atan2_f64(z.y, z.x); }

fn cexp_c64(z: c64) -> c64 {
    if z.y == 0.0 {
        return c64(exp_f64(z.x), z.y);
    }
    return exp_f64(z.x) * c64(cos_f64(z.y), sin_f64(z.y));
}

fn clog_c64(z: c64) -> c64 {
    let large = max(abs(z.x), abs(z.y));
    let small = min(abs(z.x), abs(z.y));
    // Near the unit circle the modulus has lost the digits that its logarithm needs.
    if large > 0.5 && large < 2.0 {
        return c64(0.5 * log1p_f64(fma(small, small, (large - 1.0) * (large + 1.0))), carg_c64(z));
    }
    return c64(log_f64(cabs_c64(z)), carg_c64(z));
}

fn csqrt_c64(z: c64) -> c64 {
    if isinf_f64(z.y) != 0 || (z.x == 0.0 && z.y == 0.0) {
        return c64(abs(z.y), z.y);
    }
    let large = sqrt(0.5 * abs(z.x) + 0.5 * cabs_c64(z));
    let small = 0.5 * abs(z.y) / large;
    return select(c64(large, copysign_f64(small, z.y)), c64(small, copysign_f64(large, z.y)), z.x < 0.0);
}

fn cpow_c64(z: c64, w: c64) -> c64 {
    if z.x == 0.0 && z.y == 0.0 && w.x > 0.0 {
        return c64();
    }
    return cexp_c64(complex_multiply_f64(w, clog_c64(z)));
}
