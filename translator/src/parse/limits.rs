//! Refuses code that would overflow the stack of a recursive pass, or take lang-c exponential time.

use super::tokens::Tokens;
use crate::preprocess::Span;

/// The height of a syntax tree, counting an operator or a keyword as one and a bracket as [`BRACKET_HEIGHT`].
const HEIGHT: u32 = 8192;
const BRACKET_HEIGHT: u32 = 16;
/// lang-c reads a type in parentheses several times over, and so each one that is nested in it.
const NESTED_TYPES: u32 = 6;

#[derive(Clone, Copy, Default)]
struct Level {
    /// The height outside this bracket, and with the chain of operators or statements that is open in it.
    outer_height: u32,
    height: u32,
    nested_types: u32,
}

/// The first token that passes a limit, and what is wrong there.
pub fn check(tokens: &Tokens, range: Span, starts_type: impl Fn(u32) -> bool) -> Result<(), (u32, &'static str)> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    for token in range.start..range.end {
        let word = tokens.word(token);
        if tokens.partner(token) > token {
            level.height += 1;
            outer.push(level);
            let height = level.height + BRACKET_HEIGHT;
            let holds_type = word == "(" && starts_type(token + 1) && tokens.before(token) != "for";
            level = Level { outer_height: height, height, nested_types: level.nested_types + u32::from(holds_type) };
        } else if tokens.partner(token) < token {
            level = outer.pop().unwrap_or_default();
        } else if !tokens.ends_operand(token) || matches!(word, "++" | "--") {
            level.height += 1;
        }
        if word == "," || (matches!(word, ";" | "}") && tokens.word(token + 1) != "else") {
            level.height = level.outer_height;
        }
        if level.height > HEIGHT {
            return Err((token, "this code is nested too deeply, or chains too many operators"));
        }
        if level.nested_types > NESTED_TYPES {
            return Err((token, "this type is nested in too many other types"));
        }
    }
    Ok(())
}
