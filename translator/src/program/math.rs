//! The C library's mathematical functions.

macro_rules! functions {
    ($($variant:ident $name:literal,)*) => {
        /// A function at any precision: `Sqrt` is `sqrtf`, `sqrt` and `sqrtl`; `Abs` is `abs`, `labs` and `llabs`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Math { $($variant,)* }

        impl Math {
            pub const ALL: &[Math] = &[$(Math::$variant,)*];

            /// The name of the `double` or `int` function.
            pub fn name(self) -> &'static str {
                match self { $(Math::$variant => $name,)* }
            }
        }
    };
}

functions! {
    Acos "acos", Acosh "acosh", Asin "asin", Asinh "asinh", Atan "atan", Atan2 "atan2", Atanh "atanh", Cbrt "cbrt",
    Ceil "ceil", Copysign "copysign", Cos "cos", Cosh "cosh", Erf "erf", Erfc "erfc", Exp "exp", Exp2 "exp2",
    Exp10 "exp10", Expm1 "expm1", Fabs "fabs", Fdim "fdim", Floor "floor", Fma "fma", Fmax "fmax", Fmin "fmin",
    Fmod "fmod", Frexp "frexp", Hypot "hypot", Ilogb "ilogb", Ldexp "ldexp", Lgamma "lgamma", Llrint "llrint",
    Llround "llround", Log "log", Log10 "log10", Log1p "log1p", Log2 "log2", Logb "logb", Lrint "lrint",
    Lround "lround", Modf "modf", Nearbyint "nearbyint", Nextafter "nextafter", Pow "pow", Remainder "remainder",
    Remquo "remquo", Rint "rint", Round "round", Scalbn "scalbn", Sin "sin", Sinh "sinh", Sqrt "sqrt", Tan "tan",
    Tanh "tanh", Tgamma "tgamma", Trunc "trunc",

    Cabs "cabs", Carg "carg", Cimag "cimag", Creal "creal", Conj "conj", Cexp "cexp", Clog "clog", Csqrt "csqrt",
    Cpow "cpow",

    Abs "abs", Isfinite "isfinite", Isinf "isinf", Isnan "isnan", Isnormal "isnormal", Signbit "signbit",
    Fpclassify "fpclassify",
}
