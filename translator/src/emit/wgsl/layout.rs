//! Breaks long lines. WGSL has no strings and ignores line ends, so any space outside a comment will do.

const WIDTH: usize = 120;

/// Breaks before an operator or after a comma, as far right as fits, among those in the fewest brackets.
pub fn wrap(line: &str) -> String {
    let mut rest = line.trim_start();
    let indent = line.len() - rest.len();
    let (mut wrapped, mut margin) = (String::new(), indent);
    while margin + rest.len() > WIDTH && !rest.contains("//") {
        let room = WIDTH.saturating_sub(margin).max(WIDTH / 2);
        let candidates = gaps(rest).filter(|&(_, at)| (room / 4..=room).contains(&at));
        let Some((_, at)) = candidates.min_by_key(|&(cost, at)| (cost, std::cmp::Reverse(at))) else { break };
        wrapped += &format!("{:margin$}{}\n", "", &rest[..at]);
        (rest, margin) = (&rest[at + 1..], indent + 8);
    }
    format!("{wrapped}{:margin$}{rest}", "")
}

/// The spaces at which a line may break, each with how tightly its two sides belong together.
fn gaps(text: &str) -> impl Iterator<Item = (i32, usize)> {
    let mut depth = 0;
    text.char_indices().filter_map(move |(at, character)| {
        depth += i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
        let tightness = match text[at..].strip_prefix(' ')?.split(' ').next()? {
            _ if text[..at].ends_with([',', ';']) => 0,
            "&&" | "||" => 1,
            "+" | "-" | "|" | "&" | "^" => 2,
            "*" | "/" | "%" => 3,
            _ => return None,
        };
        Some((4 * depth + tightness, at))
    })
}
