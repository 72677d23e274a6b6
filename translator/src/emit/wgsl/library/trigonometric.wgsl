// Trigonometric functions and their inverses. Each polynomial is a Chebyshev fit on its reduced range.

const half_pi = 1.5707963267948966;

const half_pi_low = 6.123233995736766e-17;

// `quarters * pi / 2 + rest`, where |rest| is at most pi / 4.
struct ReducedAngle { quarters: i32, rest: f64 }

// The first three parts of pi / 2 have 33 bits, so their multiples are exact.
fn reduce_angle(x: f64) -> ReducedAngle {
    if !(abs(x) < 1e6) {
        return reduce_large_angle(x);
    }
    let shifted = fma(x, 0.6366197723675814, rounding_shift);
    let k = shifted - rounding_shift;
    var rest = fma(k, -1.5707963267341256, x);
    rest = fma(k, -6.077100506303966e-11, rest);
    rest = fma(k, -2.0222662487111665e-21, rest);
    return ReducedAngle(low_word(shifted), fma(k, -8.4784276603689e-32, rest));
}

// 64 bits of 2 / pi, from bit `first` on. The binary point is before bit 64.
fn two_over_pi(first: u32) -> u64 {
    var words = array(
        0x0000000000000000lu, 0xa2f9836e4e441529lu, 0xfc2757d1f534ddc0lu, 0xdb6295993c439041lu,
        0xfe5163abdebbc561lu, 0xb7246e3a424dd2e0lu, 0x06492eea09d1921clu, 0xfe1deb1cb129a73elu,
        0xe88235f52ebb4484lu, 0xe99c7026b45f7e41lu, 0x3991d639835339f4lu, 0x9c845f8bbdf9283blu,
        0x1ff897ffde05980flu, 0xef2f118b5a0a6d1flu, 0x6d367ecf27cb09b7lu, 0x4f463f669e5fea2dlu,
        0x7527bac7ebe5f17blu, 0x3d0739f78a5292ealu, 0x6bfb5fb11f8d5d08lu, 0x56033046fc7b6bablu,
    );
    return (words[first / 64] << (first % 64)) | ((words[first / 64 + 1] >> 1) >> (63 - first % 64));
}

// The upper 64 bits of a product.
fn multiply_high(a: u64, b: u64) -> u64 {
    let middle = (a >> 32) * (b & 0xffffffff) + (((a & 0xffffffff) * (b & 0xffffffff)) >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & 0xffffffff) * (b >> 32) + (middle & 0xffffffff)) >> 32);
}

// Payne and Hanek's method: only 192 bits of 2 / pi affect the last two bits of the quotient and its fraction.
fn reduce_large_angle(x: f64) -> ReducedAngle {
    if !isfinite_f64(x) {
        return ReducedAngle(0, nan_f64());
    }
    let significand = (bitcast<u64>(x) & 0xfffffffffffff) | 0x10000000000000;
    let first = u32((high_word(x) >> 20) & 0x7ff) - 1013;
    let second_word = two_over_pi(first + 64);
    let carried = multiply_high(significand, two_over_pi(first + 128));
    let low = significand * second_word + carried;
    let high = significand * two_over_pi(first) + multiply_high(significand, second_word) + u64(low < carried);
    let quarters = i32((high + (1lu << 61)) >> 62);
    // The fraction is signed, and counts units of 2^-64.
    let fraction = i64((high << 2) | (low >> 62));
    let leading = f64(fraction);
    let trailing = f64(fraction - i64(leading)) + f64(low << 2) * power_of_two(-64);
    let rest = fma(leading, half_pi, fma(trailing, half_pi, leading * half_pi_low)) * power_of_two(-64);
    return ReducedAngle(select(quarters, -quarters, x < 0.0), select(rest, -rest, x < 0.0));
}

fn sin_reduced(r: f64) -> f64 {
    let z = r * r;
    var p = fma(z, 1.5918095236468542e-10, -2.5051131372214768e-08);
    p = fma(p, z, 2.755731610028367e-06);
    p = fma(p, z, -0.000198412698367542);
    p = fma(p, z, 0.008333333333330946);
    p = fma(p, z, -0.16666666666666666);
    return select(fma(p * z, r, r), r, r == 0.0);
}

fn cos_reduced(r: f64) -> f64 {
    let z = r * r;
    var p = fma(z, -1.1382611118883183e-11, 2.0876145972632665e-09);
    p = fma(p, z, -2.7557317270310494e-07);
    p = fma(p, z, 2.480158729876295e-05);
    p = fma(p, z, -0.0013888888888887395);
    p = fma(p, z, 0.041666666666666664);
    return fma(fma(p, z, -0.5), z, 1.0);
}

// The sine of `quarters * pi / 2 + rest`.
fn sin_turned(quarters: i32, rest: f64) -> f64 {
    let value = select(sin_reduced(rest), cos_reduced(rest), (quarters & 1) != 0);
    return select(value, -value, (quarters & 2) != 0);
}

fn sin_f64(x: f64) -> f64 {
    let angle = reduce_angle(x);
    return sin_turned(angle.quarters, angle.rest);
}

fn cos_f64(x: f64) -> f64 {
    let angle = reduce_angle(x);
    return sin_turned(angle.quarters + 1, angle.rest);
}

fn tan_f64(x: f64) -> f64 {
    let angle = reduce_angle(x);
    return sin_turned(angle.quarters, angle.rest) / sin_turned(angle.quarters + 1, angle.rest);
}

// The sine of `quarters * pi / 2 + x`.
fn sin_turned_f32(quarters: i32, x: f32) -> f32 {
    let k = round(x * 0.63661975);
    var turns = i32(k) + quarters;
    var r = fma(k, -1.5706787109375, x);
    r = fma(k, -0.00011761486530303955, r);
    r = fma(k, -9.920313459588215e-10, r);
    r = fma(k, -6.223372171896613e-14, r);
    if !(abs(x) < 1600.0) {
        let angle = reduce_angle(f64(x));
        turns = angle.quarters + quarters;
        r = f32(angle.rest);
    }
    let z = r * r;
    var odd = fma(z, -0.00019587422, 0.008332746);
    odd = fma(odd, z, -0.166666647);
    var even = fma(z, 2.4463163e-05, -0.0013887584);
    even = fma(even, z, 0.04166665);
    even = fma(even, z, -0.5);
    let value = select(fma(odd * z, r, r), fma(even, z, 1.0), (turns & 1) != 0);
    return select(value, -value, (turns & 2) != 0);
}

fn sin_f32(x: f32) -> f32 { return select(sin_turned_f32(0, x), x, abs(x) < 1e-5); }

fn cos_f32(x: f32) -> f32 { return sin_turned_f32(1, x); }

// The angle of a point in the first quadrant.
fn first_quadrant_angle(y: f64, x: f64) -> f64 {
    let is_steep = y > x;
    let t = select(y, x, is_steep) / select(x, y, is_steep);
    let z = t * t;
    var p = fma(z, -1.1832505319939422e-05, 0.0001368724843102314);
    p = fma(p, z, -0.0007518472479053877);
    p = fma(p, z, 0.0026229778778455726);
    p = fma(p, z, -0.0065756833157535706);
    p = fma(p, z, 0.012756172865832971);
    p = fma(p, z, -0.020238706939797405);
    p = fma(p, z, 0.02756794225737256);
    p = fma(p, z, -0.03375013197488411);
    p = fma(p, z, 0.038726402126409834);
    p = fma(p, z, -0.043081196547544616);
    p = fma(p, z, 0.047520867733919836);
    p = fma(p, z, -0.05261265735663709);
    p = fma(p, z, 0.05882074956362672);
    p = fma(p, z, -0.06666636435776484);
    p = fma(p, z, 0.07692305354678533);
    p = fma(p, z, -0.09090908969557394);
    p = fma(p, z, 0.11111111107234799);
    p = fma(p, z, -0.14285714285648404);
    p = fma(p, z, 0.19999999999999554);
    p = fma(p, z, -0.3333333333333333);
    let angle = fma(p * z, t, t);
    return select(angle, half_pi - (angle - half_pi_low), is_steep);
}

fn atan_f64(x: f64) -> f64 { return copysign_f64(first_quadrant_angle(abs(x), 1.0), x); }

fn atan2_f64(y: f64, x: f64) -> f64 {
    var angle = first_quadrant_angle(abs(y), abs(x));
    if abs(y) == abs(x) {
        angle = select(0.5lf * half_pi, 0.0, y == 0.0);
    }
    return copysign_f64(select(angle, 2.0 * half_pi - (angle - 2.0 * half_pi_low), signbit_f64(x)), y);
}

// For |x| up to a half, where `z` is its square.
fn asin_reduced(x: f64, z: f64) -> f64 {
    var p = fma(z, 0.028757851548184384, -0.014851887352956904);
    p = fma(p, z, 0.017400879635823274);
    p = fma(p, z, 0.005457506642064083);
    p = fma(p, z, 0.010322814369605943);
    p = fma(p, z, 0.011479177411895745);
    p = fma(p, z, 0.013971212973930064);
    p = fma(p, z, 0.017352392720840923);
    p = fma(p, z, 0.02237217294215135);
    p = fma(p, z, 0.0303819441385312);
    p = fma(p, z, 0.04464285714635543);
    p = fma(p, z, 0.07499999999998433);
    p = fma(p, z, 0.16666666666666669);
    return fma(p * z, x, x);
}

// For `x` from a half to one.
fn acos_reduced(x: f64) -> f64 {
    let z = 0.5 - 0.5 * x;
    return select(2.0 * asin_reduced(sqrt(z), z), nan_f64(), z < 0.0);
}

fn asin_f64(x: f64) -> f64 {
    if abs(x) <= 0.5 {
        return asin_reduced(x, x * x);
    }
    return copysign_f64(half_pi - acos_reduced(abs(x)) + half_pi_low, x);
}

fn acos_f64(x: f64) -> f64 {
    if abs(x) <= 0.5 {
        return half_pi - (asin_reduced(x, x * x) - half_pi_low);
    }
    let angle = acos_reduced(abs(x));
    return select(angle, 2.0 * half_pi - (angle - 2.0 * half_pi_low), x < 0.0);
}
