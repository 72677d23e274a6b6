//! Takes flattened subscripts apart again.
//!
//! A difference of addresses `n * rows + columns` is zero either because both parts are, or because `columns` spans
//! whole rows. Both are linear statements, and the loops' bounds usually rule out the second.

use std::collections::BTreeMap;

use super::Pair;
use crate::analysis::algebra::{Atom, Formula, Poly, gcd};

/// A formula that holds whenever the difference is zero.
pub fn may_vanish(pair: &Pair, difference: &Poly) -> Formula {
    let content = gcd(difference.content(), difference.constant_term()).max(1);
    let difference = difference.split(&content.into()).0;
    let Some(stride) = stride(pair, &difference) else { return Formula::equal(difference, 0) };
    let (rows, columns) = difference.split(&stride);
    let in_one_row = may_vanish(pair, &columns).and(may_vanish(pair, &rows).or(Formula::equal(&stride, 0)));
    let across_rows = [(1, 1), (1, -1), (-1, 1), (-1, -1)].map(|(a, b)| {
        let (length, count, span) = (&stride * a, &rows * b, &columns * (-a * b));
        let is_long = Formula::at_most(&length + &count - 1, &span);
        let is_exact = Formula::equal(&count, 1).and(Formula::equal(&span, &length));
        let extent = is_exact.or(Formula::at_most(2, &count).and(Formula::at_most(&length * 2, span)));
        Formula::all([Formula::at_most(1, length), Formula::at_most(1, count), is_long, extent])
    });
    in_one_row.or(Formula::any(across_rows))
}

/// A formula under which the difference is zero whatever the sizes in it are.
pub fn always_vanishes(pair: &Pair, difference: &Poly) -> Formula {
    let mut parts: BTreeMap<Vec<Atom>, Poly> = BTreeMap::new();
    for (coefficient, factors) in difference.terms() {
        let (sizes, others): (Vec<Atom>, Vec<Atom>) = factors.iter().partition(|&&atom| pair.is_size(atom));
        let part = parts.entry(sizes).or_default();
        *part = &*part + Poly::term(coefficient, &others);
    }
    Formula::all(parts.into_values().map(|part| Formula::equal(part, 0)))
}

/// The shortest row: the common factor of the products that hold the commonest fixed atom.
fn stride(pair: &Pair, difference: &Poly) -> Option<Poly> {
    let is_fixed = |atom: &Atom| !pair.trace.atoms.varies(*atom, pair.nest);
    let products: Vec<_> = difference.terms().filter(|(_, factors)| !factors.iter().all(is_fixed)).collect();
    let holding = |atom: Atom| products.iter().filter(move |(_, factors)| factors.contains(&atom));
    let candidates = products.iter().flat_map(|(_, factors)| factors.iter().copied().filter(is_fixed));
    let commonest = candidates.max_by_key(|&atom| holding(atom).count())?;
    let mut common: Vec<Atom> = holding(commonest).next()?.1.iter().copied().filter(is_fixed).collect();
    common.dedup();
    common.retain(|atom| holding(commonest).all(|(_, factors)| factors.contains(atom)));
    Some(Poly::term(holding(commonest).fold(0, |scale, (coefficient, _)| gcd(scale, *coefficient)), &common))
}
