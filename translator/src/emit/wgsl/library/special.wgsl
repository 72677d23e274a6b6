// The error and gamma functions.

// e^(a^2) erfc(a) is smooth enough for one rational fit, up to where the result underflows.
fn erfc_f64(x: f64) -> f64 {
    let a = select(abs(x), 28.0, abs(x) > 28.0);
    var p = fma(a, 6.20420984151172e-05, 0.0011817749377316465);
    p = fma(p, a, 0.011017646254439904);
    p = fma(p, a, 0.06504726987118051);
    p = fma(p, a, 0.26600254946854573);
    p = fma(p, a, 0.7787242617698756);
    p = fma(p, a, 1.6322388045853873);
    p = fma(p, a, 2.3718029125569466);
    p = fma(p, a, 2.189560681439372);
    p = fma(p, a, 1.0);
    var q = fma(a, 0.00010996675625448263, 0.002094641539235234);
    q = fma(q, a, 0.019583252913063575);
    q = fma(q, a, 0.11634060461177897);
    q = fma(q, a, 0.48118639807504876);
    q = fma(q, a, 1.4368520693189883);
    q = fma(q, a, 3.1191809043630996);
    q = fma(q, a, 4.838997784202952);
    q = fma(q, a, 5.1156971153202235);
    q = fma(q, a, 3.317939848534876);
    q = fma(q, a, 1.0);
    let leading = leading_bits(a, 26);
    let tail = p / q * exp_of_sum(-leading * leading, (leading - a) * (leading + a));
    return select(tail, 2.0 - tail, signbit_f64(x));
}

fn erf_f64(x: f64) -> f64 {
    if abs(x) > 1.0 {
        return copysign_f64(1.0 - erfc_f64(abs(x)), x);
    }
    let z = x * x;
    var p = fma(z, -7.795898823363303e-10, 1.372006454468374e-08);
    p = fma(p, z, -1.6208483801347776e-07);
    p = fma(p, z, 1.6447424703242633e-06);
    p = fma(p, z, -1.4924736907412967e-05);
    p = fma(p, z, 0.00012055294904839317);
    p = fma(p, z, -0.0008548325975389677);
    p = fma(p, z, 0.0052239776071164225);
    p = fma(p, z, -0.02686617064323777);
    p = fma(p, z, 0.11283791670945006);
    p = fma(p, z, -0.37612638903183543);
    p = fma(p, z, 1.1283791670955126);
    return p * x;
}

// 1 / gamma(1 + t) - 1, for |t| up to a half.
fn gamma_reciprocal_excess(t: f64) -> f64 {
    var p = fma(t, 5.104058069365888e-09, 4.939557703970064e-09);
    p = fma(p, t, -2.0567496302453954e-07);
    p = fma(p, t, 1.1335045662875705e-06);
    p = fma(p, t, -1.2504848245531463e-06);
    p = fma(p, t, -2.0134955690822806e-05);
    p = fma(p, t, 0.0001280502813772273);
    p = fma(p, t, -0.00021524166229377288);
    p = fma(p, t, -0.0011651675917949634);
    p = fma(p, t, 0.007218943245911);
    p = fma(p, t, -0.009621971527878968);
    p = fma(p, t, -0.04219773455552084);
    p = fma(p, t, 0.1665386113822915);
    p = fma(p, t, -0.042002635034095515);
    p = fma(p, t, -0.6558780715202539);
    p = fma(p, t, 0.5772156649015329);
    return p * t;
}

// What Stirling's formula lacks of ln(gamma(x)), from 24 on.
fn stirling_series(x: f64) -> f64 {
    let z = 1.0 / (x * x);
    var p = fma(z, -0.0019175269175269176, 0.0008417508417508417);
    p = fma(p, z, -0.0005952380952380953);
    p = fma(p, z, 0.0007936507936507937);
    p = fma(p, z, -0.002777777777777778);
    p = fma(p, z, 0.08333333333333333);
    return p / x;
}

// gamma(x) * scale, for `x` from a half to 200. The recurrence makes small factorials exact.
fn gamma_scaled(x: f64, scale: f64) -> f64 {
    if x >= 24.0 {
        let root = pow_f64(x, 0.5 * x - 0.25);
        return root * exp_f64(-x) * (2.5066282746310007 * scale * exp_f64(stirling_series(x))) * root;
    }
    var product = scale;
    var rest = x - 1.0;
    for (; rest > 0.5; rest -= 1.0) {
        product *= rest;
    }
    return product / (1.0 + gamma_reciprocal_excess(rest));
}

// -pi / (x sin(pi x)), which is gamma(x) gamma(-x).
fn gamma_reflection(x: f64) -> f64 {
    let halves = round(2.0 * x);
    let quarters = i32(halves - 4.0 * floor(0.25 * halves));
    return -2.0 * half_pi / (x * sin_turned(quarters, (2.0 * x - halves) * half_pi));
}

fn tgamma_f64(x: f64) -> f64 {
    if abs(x) < 0.5 {
        return 1.0 / (x * (1.0 + gamma_reciprocal_excess(x)));
    }
    if isnan_f64(x) || (x < 0.0 && trunc(x) == x) {
        return nan_f64();
    }
    if x > 0.0 {
        return gamma_scaled(min(x, 200.0), 1.0);
    }
    // gamma(-x) overflows before the result underflows.
    let scale = power_of_two(-300);
    return gamma_reflection(x) / gamma_scaled(min(-x, 200.0), scale) * scale;
}

fn lgamma_f64(x: f64) -> f64 {
    let a = abs(x);
    if !isfinite_f64(x) || (x <= 0.0 && trunc(x) == x) {
        return a + infinity_f64();
    }
    if a < 0.5 {
        return -log_f64(a) - log1p_f64(gamma_reciprocal_excess(x));
    }
    var value: f64;
    if a < 2.5 {
        // The logarithm vanishes at 1 and 2, where that of a rounded gamma would have no digits left.
        let t = a - select(1.0lf, 2.0, a >= 1.5);
        value = select(0.0, log1p_f64(t), a >= 1.5) - log1p_f64(gamma_reciprocal_excess(t));
    } else if a < 24.0 {
        value = log_f64(gamma_scaled(a, 1.0));
    } else {
        value = fma(a - 0.5, log_f64(a) - 1.0, 0.9189385332046728 - 0.5 + stirling_series(a));
    }
    if x < 0.0 {
        return log_f64(abs(gamma_reflection(x))) - value;
    }
    return value;
}
