//! Spells numbers and strings.

use super::{Code, Precedence};
use crate::program::Scalar;

/// A string literal in ASCII, safe from trigraphs.
pub fn string_literal(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b'?' if text.ends_with('?') => text.push_str("\\?"),
            b'\n' => text.push_str("\\n"),
            b' '..=b'~' => text.push(byte.into()),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    text + "\""
}

/// A literal of the promoted type.
pub(super) fn integer(value: i128, ty: Scalar) -> Code {
    let suffix = match ty {
        Scalar::UInt => "u",
        Scalar::Long => "L",
        Scalar::ULong => "UL",
        Scalar::LongLong => "LL",
        Scalar::ULongLong => "ULL",
        _ => "",
    };
    // The least value's magnitude does not fit the type.
    if value < 0 && value == ty.promoted().limits().0 {
        return Code::new(format!("{}{suffix} - 1", value + 1), Precedence::Additive);
    }
    signed(format!("{value}{suffix}"))
}

pub(super) fn float(value: f64, ty: Scalar) -> Code {
    let (suffix, builtin) = match ty {
        Scalar::Float => ("f", "f"),
        Scalar::LongDouble => ("L", "l"),
        _ => ("", ""),
    };
    signed(match ty {
        // The unit may not include math.h.
        _ if value.is_nan() => format!("__builtin_nan{builtin}(\"\")"),
        _ if value.is_infinite() => format!("{}__builtin_inf{builtin}()", if value < 0.0 { "-" } else { "" }),
        Scalar::Float => format!("{:?}f", value as f32),
        _ => format!("{value:?}{suffix}"),
    })
}

fn signed(text: String) -> Code {
    let precedence = if text.starts_with('-') { Precedence::Unary } else { Precedence::Postfix };
    Code::new(text, precedence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_stay_text() {
        assert_eq!(string_literal(b"a\"\\??/\n\xe91"), r#""a\"\\?\?/\n\3511""#);
    }

    #[test]
    fn numbers_keep_their_type() {
        assert_eq!(integer(i32::MIN.into(), Scalar::Int).text, "-2147483647 - 1");
        assert_eq!(integer(7, Scalar::ULong).text, "7UL");
        assert_eq!(float(0.1f32.into(), Scalar::Float).text, "0.1f");
    }
}
