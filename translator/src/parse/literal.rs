//! The values and types of numbers, characters and strings.

use bstr::ByteSlice;

use crate::program::{ExprKind, Scalar, Type, TypeKind};

/// `None` if the token is no valid number.
pub fn number(token: &str) -> Option<(ExprKind, Type)> {
    let text = token.replace('\'', "").to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, &text[..]),
    };
    let is_imaginary = digits.contains(['i', 'j']);
    let digits = digits.replacen(['i', 'j'], "", 1);
    let is_float = digits.contains(['.', if radix == 16 { 'p' } else { 'e' }]);
    let (value, scalar) = if is_float { float(&digits, radix)? } else { integer(&digits, radix)? };
    Some(match value {
        ExprKind::Float(value) if is_imaginary => (ExprKind::Imaginary(value), TypeKind::Complex(scalar).into()),
        ExprKind::Int(value) if is_imaginary => {
            (ExprKind::Imaginary(value as f64), TypeKind::Complex(Scalar::Double).into())
        }
        value => (value, scalar.into()),
    })
}

pub fn character(token: &[u8]) -> (i128, Scalar) {
    let element = element_type(token);
    match (element, &units(token, element)[..]) {
        (Scalar::Char, &[unit]) => (Scalar::Char.wrap(unit.into()), Scalar::Int),
        (Scalar::Char, units) => {
            let packed = units.iter().fold(0, |packed: u32, unit| packed << 8 | unit & 0xff);
            (Scalar::Int.wrap(packed.into()), Scalar::Int)
        }
        (_, units) => (element.wrap(units.last().map_or(0, |&unit| unit.into())), element),
    }
}

/// The type that the prefix of a character or a string gives its elements.
pub fn element_type(token: &[u8]) -> Scalar {
    match token {
        [b'L', ..] => Scalar::Int,
        [b'U', ..] => Scalar::UInt,
        [b'u', b'"' | b'\'', ..] => Scalar::UShort,
        _ => Scalar::Char,
    }
}

/// The elements between the quotes, with their escapes decoded.
pub fn units(token: &[u8], element: Scalar) -> Vec<u32> {
    let start = token.find_byteset(b"\"'").map_or(0, |quote| quote + 1);
    let mut rest = token.get(start..token.len() - 1).unwrap_or_default();
    let mut units = Vec::new();
    while let [first, tail @ ..] = rest {
        rest = match (first, tail) {
            (b'\\', [b'x', tail @ ..]) => escaped_number(tail, 16, usize::MAX, |unit| units.push(unit)),
            (b'\\', [b'0'..=b'7', ..]) => escaped_number(tail, 8, 3, |unit| units.push(unit)),
            (b'\\', [size @ (b'u' | b'U'), tail @ ..]) => {
                let length = if *size == b'u' { 4 } else { 8 };
                escaped_number(tail, 16, length, |code| encode(char::from_u32(code), element, &mut units))
            }
            (b'\\', [letter, tail @ ..]) => {
                let control =
                    b"abefnrtvE".find_byte(*letter).map(|position| b"\x07\x08\x1b\x0c\n\r\t\x0b\x1b"[position]);
                units.push(control.unwrap_or(*letter).into());
                tail
            }
            _ if element == Scalar::Char => {
                units.push((*first).into());
                tail
            }
            _ => {
                let (letter, length) = bstr::decode_utf8(rest);
                encode(letter, element, &mut units);
                &rest[length..]
            }
        };
    }
    units
}

fn escaped_number(text: &[u8], radix: u32, most_digits: usize, take: impl FnOnce(u32)) -> &[u8] {
    let digits = text.iter().take(most_digits).map_while(|&digit| char::from(digit).to_digit(radix));
    take(digits.clone().fold(0, |value: u32, digit| value.wrapping_mul(radix) | digit));
    &text[digits.count()..]
}

fn encode(letter: Option<char>, element: Scalar, units: &mut Vec<u32>) {
    let letter = letter.unwrap_or(char::REPLACEMENT_CHARACTER);
    match element {
        Scalar::Char => units.extend(letter.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        Scalar::UShort => units.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit))),
        _ => units.push(letter.into()),
    }
}

fn integer(text: &str, radix: u32) -> Option<(ExprKind, Scalar)> {
    use Scalar::*;
    let digits = text.trim_end_matches(['u', 'l']);
    let radix = if radix == 10 && digits.starts_with('0') { 8 } else { radix };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let (least, is_unsigned) = match &text[digits.len()..] {
        "" => (Int, false),
        "u" => (UInt, true),
        "l" => (Long, false),
        "ul" | "lu" => (ULong, true),
        "ll" => (LongLong, false),
        "ull" | "llu" => (ULongLong, true),
        _ => return None,
    };
    let is_allowed = |ty: Scalar| ty >= least && if ty.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
    let fitting = [Int, UInt, Long, ULong, LongLong].into_iter().find(|&ty| is_allowed(ty) && ty.wrap(value) == value);
    Some((ExprKind::Int(value), fitting.unwrap_or(ULongLong)))
}

fn float(text: &str, radix: u32) -> Option<(ExprKind, Scalar)> {
    use Scalar::*;
    let exponent = if radix == 16 { text.find('p')? } else { 0 };
    let (digits, suffix) =
        text.split_at(text[exponent..].find(['f', 'l', 'q', 'd']).map_or(text.len(), |at| exponent + at));
    let scalar = match suffix {
        "f" | "f16" | "f32" => Float,
        "" | "d" | "f64" | "f32x" => Double,
        "l" | "q" | "f64x" | "f128" => LongDouble,
        _ => return None,
    };
    let value = match (radix, scalar) {
        (16, Float) => (hexadecimal_float(digits)? as f32).into(),
        (16, _) => hexadecimal_float(digits)?,
        (_, Float) => digits.parse::<f32>().ok()?.into(),
        _ => digits.parse().ok()?,
    };
    Some((ExprKind::Float(value), scalar))
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let digits = u128::from_str_radix(&format!("0{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32).clamp(-2000, 2000);
    // In two steps, since the scale of a subnormal number is itself too small for a double.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
