//! Matches a `printf` format with its arguments.

use crate::program::{Expr, Scalar, build};

/// accport_messages.h has room for a conversion of this length.
const LONGEST_CONVERSION: usize = 24;

/// The arguments as integers, doubles and strings. `None` if they do not fit the format, or the host could not print
/// them: `%n`, `%ls` and numbered arguments.
pub fn arguments(format: &[u8], given: &[Expr]) -> Option<Vec<Expr>> {
    let (mut given, mut arguments, mut rest) = (given.iter().cloned(), Vec::new(), format);
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        rest = &rest[percent + 1..];
        let length = rest.iter().position(|byte| !b"-+ #0123456789.*hlLjzt".contains(byte))?;
        let (modifiers, conversion) = (&rest[..length], rest[length]);
        rest = &rest[length + 1..];
        let stars = modifiers.iter().filter(|&&byte| byte == b'*').count();
        if length > LONGEST_CONVERSION || stars > 2 {
            return None;
        }
        for _ in 0..stars {
            arguments.push(given.next().filter(|width| width.ty.is_integer())?);
        }
        if conversion == b'%' {
            continue;
        }
        let argument = given.next()?;
        let is_text =
            argument.ty.element().is_some_and(|it| it.is_integer() && it.scalar().map(Scalar::size) == Some(1));
        arguments.push(match conversion {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' if argument.ty.is_integer() => argument,
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' if argument.ty.is_float() => {
                build::convert(argument, Scalar::Double)
            }
            b'p' if argument.ty.is_pointer() => build::convert(argument, Scalar::ULong),
            b's' if is_text && !modifiers.contains(&b'l') => argument,
            _ => return None,
        });
    }
    // C evaluates any further arguments, and ignores them.
    given.all(|extra| crate::analysis::is_pure(&extra)).then_some(arguments)
}
