//! Compares what a port prints or writes with what the serial build does.
//!
//! Text is compared line by line, as words and numbers, whatever the spaces between them. Two more runs of the serial
//! build say what the tolerances cannot: which parts follow the clock, and how far rounding moves each number.

use bstr::ByteSlice;

use super::Tolerance;

/// One stream or file, from each run of the serial build.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub plain: &'a [u8],
    pub with_skewed_clock: &'a [u8],
    pub rounded_up: &'a [u8],
}

#[derive(Debug, PartialEq, Eq)]
pub enum Difference {
    /// From 1. A side that has ended has no text.
    Line { number: usize, port: Option<String>, serial: Option<String> },
    /// The offset in a binary file.
    Byte(usize),
}

pub struct Comparison {
    pub tolerance: Tolerance,
    /// Text does not tell a number's type, so this says whether to take it as a `float`.
    pub has_floats: bool,
}

impl Comparison {
    /// If they agree, how many lines had timings that were left out.
    pub fn compare(&self, port: &[u8], expected: Expected) -> Result<usize, Difference> {
        if port == expected.plain {
            return Ok(0);
        }
        if port.contains(&0) || expected.plain.contains(&0) {
            return self.compare_binary(port, expected).map(|()| 0);
        }
        let [port, serial, skewed, rounded] = [port, expected.plain, expected.with_skewed_clock, expected.rounded_up]
            .map(|text| Vec::from_iter(text.lines()));
        // A run with other lines cannot be set beside the plain one.
        let [skewed, rounded] = [&skewed, &rounded].map(|run| if run.len() == serial.len() { run } else { &serial });
        let mut timed = 0;
        for index in 0..port.len().max(serial.len()) {
            match (port.get(index), serial.get(index)) {
                (Some(port), Some(serial)) if self.lines_agree(port, serial, skewed[index], rounded[index]) => {
                    timed += usize::from(*serial != skewed[index]);
                }
                (port, serial) => {
                    let [port, serial] = [port, serial].map(|line| line.map(|line| line.to_str_lossy().into_owned()));
                    return Err(Difference::Line { number: index + 1, port, serial });
                }
            }
        }
        Ok(timed)
    }

    fn lines_agree(&self, port: &[u8], serial: &[u8], skewed: &[u8], rounded: &[u8]) -> bool {
        let [port, serial, skewed, rounded] = [port, serial, skewed, rounded].map(tokens);
        if port.len() != serial.len() || skewed.len() != serial.len() {
            return skewed != serial;
        }
        let rounded = if rounded.len() == serial.len() { &rounded } else { &serial };
        (0..serial.len()).all(|i| {
            port[i] == serial[i]
                || skewed[i] != serial[i]
                || self.numbers_agree(port[i], serial[i], rounded[i]) == Some(true)
        })
    }

    fn numbers_agree(&self, port: &[u8], serial: &[u8], rounded: &[u8]) -> Option<bool> {
        let [(port, _), (serial, unit)] = [number(port)?, number(serial)?];
        // Rounding up also moves the last digit that is printed.
        let noise = number(rounded).map_or(0.0, |(rounded, _)| (rounded - serial).abs() - unit).max(0.0);
        let is_integer = unit == 0.0;
        if is_integer && noise == 0.0 {
            return Some(false);
        }
        let relative = if self.has_floats { self.tolerance.float } else { self.tolerance.double };
        Some(self.is_close(port, serial, relative, noise, 1.5 * unit))
    }

    /// A binary file agrees if all that differs in it can be read as close numbers of one type.
    fn compare_binary(&self, port: &[u8], expected: Expected) -> Result<(), Difference> {
        let serial = expected.plain;
        let rounded = if expected.rounded_up.len() == serial.len() { expected.rounded_up } else { serial };
        let first_fault = |size: usize, start: usize| {
            let relative = if size == 4 || self.has_floats { self.tolerance.float } else { self.tolerance.double };
            let is_close = |offset: usize| {
                let word = offset.checked_sub(start)? / size * size + start;
                let [port, serial, rounded] = [port, serial, rounded].map(|bytes| real(bytes.get(word..word + size)?));
                let noise = rounded.zip(serial).map_or(0.0, |(rounded, serial)| (rounded - serial).abs());
                Some(self.is_close(port?, serial?, relative, noise, 0.0))
            };
            (0..port.len().max(serial.len())).find(|&at| port.get(at) != serial.get(at) && is_close(at) != Some(true))
        };
        // A header of any length may stand before the numbers.
        let readings = [8, 4].into_iter().flat_map(|size| (0..size).map(move |start| (size, start)));
        let readings = readings.filter(|&(size, start)| start % 4 == 0 || start == serial.len() % size);
        let faults: Option<Vec<_>> = readings.map(|(size, start)| first_fault(size, start)).collect();
        faults.and_then(|faults| faults.into_iter().max()).map_or(Ok(()), |offset| Err(Difference::Byte(offset)))
    }

    fn is_close(&self, port: f64, serial: f64, relative: f64, noise: f64, slack: f64) -> bool {
        let Tolerance { absolute, rounding, .. } = self.tolerance;
        (port - serial).abs() <= relative * serial.abs() + absolute + rounding * noise + slack
    }
}

/// Whether two outputs have the same words and numbers, in any order.
pub fn is_permutation(port: &[u8], serial: &[u8]) -> bool {
    let [mut port, mut serial] = [port, serial].map(tokens);
    port.sort_unstable();
    serial.sort_unstable();
    port == serial
}

/// Numbers, words and single marks. A NaN's sign means nothing, and is left out.
fn tokens(mut text: &[u8]) -> Vec<&[u8]> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        if text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"-nan")) {
            text = &text[1..];
        }
        let length = match text {
            [] => return tokens,
            [first, ..] if first.is_ascii_alphabetic() => text.iter().take_while(|c| c.is_ascii_alphabetic()).count(),
            _ => number_length(text).max(1),
        };
        let (token, rest) = text.split_at(length);
        tokens.push(token);
        text = rest;
    }
}

/// The length of the decimal number that `text` starts with, or 0.
fn number_length(text: &[u8]) -> usize {
    let digits_end = |start: usize| start + text[start..].iter().take_while(|c| c.is_ascii_digit()).count();
    let integer_end = |start: usize| {
        let first = start + usize::from(matches!(text.get(start), Some(b'+' | b'-')));
        Some(digits_end(first)).filter(|&end| end > first)
    };
    let Some(mut end) = integer_end(0) else { return 0 };
    if text.get(end) == Some(&b'.') && digits_end(end + 1) > end + 1 {
        end = digits_end(end + 1);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) { integer_end(end + 1).unwrap_or(end) } else { end }
}

/// The value, and that of its last digit, which is 0 for an integer.
fn number(token: &[u8]) -> Option<(f64, f64)> {
    let text = token.to_str().ok().filter(|_| number_length(token) > 0)?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let unit = 10f64.powf(exponent.parse::<f64>().ok()? - decimals as f64);
    Some((text.parse().ok()?, if text.contains(['.', 'e', 'E']) { unit } else { 0.0 }))
}

/// Integers that are read as reals have extreme exponents, and do not count.
fn real(bytes: &[u8]) -> Option<f64> {
    let single = || Some(f32::from_ne_bytes(bytes.try_into().ok()?).into());
    let value = bytes.try_into().ok().map(f64::from_ne_bytes).or_else(single)?;
    (value == 0.0 || (1e-30..1e30).contains(&value.abs())).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(port: impl AsRef<[u8]>, runs: [impl AsRef<[u8]>; 3]) -> Result<usize, Difference> {
        let [plain, with_skewed_clock, rounded_up] = runs.each_ref().map(AsRef::as_ref);
        let comparison = Comparison { tolerance: Tolerance::new(None, None), has_floats: false };
        comparison.compare(port.as_ref(), Expected { plain, with_skewed_clock, rounded_up })
    }

    #[test]
    fn only_what_follows_the_clock_is_a_timing() {
        let runs = ["sum 7 in 0.1s", "sum 7 in 9000.1s", "sum 7 in 0.2s"];
        assert_eq!(compare("sum 7 in  35.0s", runs), Ok(1));
        assert!(compare("sum 8 in 0.1s", runs).is_err());
        assert!(compare("time 2.0", ["time 1.0"; 3]).is_err());
    }

    #[test]
    fn numbers_may_differ_by_their_rounding_error() {
        assert_eq!(compare("0.334 -nan -0.0", ["0.333 nan 0.0"; 3]), Ok(0));
        assert_eq!(compare("-2.0e-13", ["1.0e-13", "1.0e-13", "9.0e-13"]), Ok(0));
        assert!(compare("0.335", ["0.333", "0.333", "0.334"]).is_err());
        assert!(compare("100000000000000000001", ["100000000000000000000"; 3]).is_err());
        let missing = Difference::Line { number: 2, port: None, serial: Some("b".into()) };
        assert_eq!(compare("a\n", ["a\nb\n"; 3]), Err(missing));
    }

    #[test]
    fn binary_files_hold_close_reals_and_equal_integers() {
        let file = |count: u32, value: f64| [&b"P\n\0"[..], &count.to_ne_bytes(), &value.to_ne_bytes()].concat();
        let serial = file(900_000, 0.3);
        assert_eq!(compare(file(900_000, 0.1 + 0.2), [&serial; 3]), Ok(0));
        assert!(compare(file(900_000, 0.31), [&serial; 3]).is_err());
        assert_eq!(compare(file(900_001, 0.3), [&serial; 3]), Err(Difference::Byte(3)));
    }
}
