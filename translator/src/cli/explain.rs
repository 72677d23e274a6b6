//! `accport explain`

use std::io::{self, Write};

use accport::diagnostic::{codes, pages};
use anyhow::Result;

use super::args::bad_usage;

pub fn explain(name: Option<&str>) -> Result<()> {
    let (codes, mut out) = (codes(), io::stdout());
    let Some(name) = name else {
        let width = codes.iter().map(|code| code.name.len()).max().unwrap_or(0);
        return Ok(codes.iter().try_for_each(|code| writeln!(out, "{:width$}  {}", code.name, code.summary))?);
    };
    let Some(code) = codes.iter().find(|code| code.name == name) else {
        let nearest = codes.iter().min_by_key(|code| strsim::damerau_levenshtein(code.name, name));
        let hint = nearest.map(|code| format!("the nearest is `{}`, and ", code.name)).unwrap_or_default();
        bad_usage("explain", format!("there is no code `{name}`; {hint}`accport explain` lists them all"));
    };
    Ok(write!(out, "{}", pages::page(code))?)
}
