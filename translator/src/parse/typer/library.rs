//! What C says about its library's functions, whether or not a header declares them.

use crate::program::{Math, Scalar, Signature, Type, TypeKind};

/// The mathematical function of that name, such as `sqrtf` or `labs`, with its prototype.
pub fn math_function(name: &str) -> Option<(Math, Signature)> {
    use Scalar::*;
    let named = |name| Math::ALL.iter().copied().find(|function| function.name() == name);
    let (function, precision) = match name {
        "abs" => (Math::Abs, Int),
        "labs" => (Math::Abs, Long),
        "llabs" => (Math::Abs, LongLong),
        "isinf_sign" => (Math::Isinf, Double),
        _ => [("", Double), ("f", Float), ("l", LongDouble)]
            .into_iter()
            .find_map(|(suffix, precision)| Some((named(name.strip_suffix(suffix)?)?, precision)))
            .filter(|(function, _)| *function != Math::Abs)?,
    };
    Some((function, signature(function, precision)))
}

/// True for a macro of math.h that takes any floating type.
pub fn is_classification(function: Math) -> bool {
    use Math::*;
    matches!(function, Isfinite | Isinf | Isnan | Isnormal | Signbit | Fpclassify)
}

pub fn signature(function: Math, precision: Scalar) -> Signature {
    use Math::*;
    let (real, complex) = (|| Type::from(precision), || Type::from(TypeKind::Complex(precision)));
    let int = || Type::from(Scalar::Int);
    let (result, parameters) = match function {
        Atan2 | Copysign | Fdim | Fmax | Fmin | Fmod | Hypot | Nextafter | Pow | Remainder => {
            (real(), vec![real(), real()])
        }
        Fma => (real(), vec![real(), real(), real()]),
        Frexp => (real(), vec![real(), int().pointer_to()]),
        Modf => (real(), vec![real(), real().pointer_to()]),
        Remquo => (real(), vec![real(), real(), int().pointer_to()]),
        Ldexp | Scalbn => (real(), vec![real(), int()]),
        Lrint | Lround => (Scalar::Long.into(), vec![real()]),
        Llrint | Llround => (Scalar::LongLong.into(), vec![real()]),
        Cabs | Carg | Cimag | Creal => (real(), vec![complex()]),
        Conj | Cexp | Clog | Csqrt => (complex(), vec![complex()]),
        Cpow => (complex(), vec![complex(), complex()]),
        _ if function == Ilogb || is_classification(function) => (int(), vec![real()]),
        _ => (real(), vec![real()]),
    };
    Signature { result, parameters, is_variadic: false }
}

/// The value behind `HUGE_VAL`, `INFINITY` or `NAN`, given the name after `__builtin_`.
pub fn special_value(name: &str) -> Option<(f64, Scalar)> {
    let values = [("huge_val", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    values.into_iter().find_map(|(stem, value)| match name.strip_prefix(stem)? {
        "" => Some((value, Scalar::Double)),
        "f" => Some((value, Scalar::Float)),
        "l" => Some((value, Scalar::LongDouble)),
        _ => None,
    })
}

/// The result that GCC assumes for a function that is called with no declaration.
pub fn undeclared_result(name: &str) -> Type {
    match name.strip_prefix("__builtin_").unwrap_or(name) {
        "malloc" | "calloc" | "realloc" | "aligned_alloc" | "alloca" | "memcpy" | "memmove" | "memset"
        | "assume_aligned" => Type::from(TypeKind::Void).pointer_to(),
        "strlen" => Scalar::ULong.into(),
        "exit" | "abort" | "free" => TypeKind::Void.into(),
        _ => Scalar::Int.into(),
    }
}
