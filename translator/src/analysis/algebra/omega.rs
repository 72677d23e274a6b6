//! Finds an integer point in a system of linear constraints, or proves that there is none: Pugh's Omega test.
//!
//! Equalities go first, by Euclid's algorithm on their coefficients. Then Fourier-Motzkin elimination removes one
//! variable at a time. Where its projection (the real shadow) may hold points with no integer above them, the dark shadow
//! and the planes close to each lower bound (the splinters) cover every solution. Points are built on the way back,
//! as near to the origin as they can be.

use std::collections::BTreeMap;

use super::poly::gcd;

/// A constant, then a coefficient for each variable. As a point: one, then each variable's value.
pub type Row = Vec<i128>;

#[derive(Debug, Clone, Default)]
pub struct System {
    pub zero: Vec<Row>,
    pub non_negative: Vec<Row>,
}

/// The effort ran out, or the numbers grew too large.
#[derive(Debug)]
pub struct GaveUp;

pub type Outcome = Result<Option<Row>, GaveUp>;

/// Sums of many products of two such numbers fit an `i128`.
const LARGEST: i128 = 1 << 56;

impl System {
    /// Rows are `width` long. Each coefficient that is handled costs one unit of `effort`.
    pub fn solve(mut self, width: usize, effort: &mut usize) -> Outcome {
        *effort = effort.checked_sub(width * (1 + self.zero.len() + self.non_negative.len())).ok_or(GaveUp)?;
        if self.zero.iter().chain(&self.non_negative).any(|row| is_too_large(row)) {
            return Err(GaveUp);
        }
        if !self.normalise() {
            return Ok(None);
        }
        let point = if !self.zero.is_empty() {
            self.reduce_equality(width, effort)?
        } else if let Some(variable) = self.cheapest_variable(width) {
            self.eliminate(variable, width, effort)?
        } else {
            Some((0..width).map(|column| (column == 0).into()).collect())
        };
        if point.as_deref().is_some_and(is_too_large) { Err(GaveUp) } else { Ok(point) }
    }

    /// Divides rows by their common factor and drops those that say nothing. False if that shows a contradiction.
    fn normalise(&mut self) -> bool {
        let mut tightest = BTreeMap::new();
        for mut row in std::mem::take(&mut self.non_negative) {
            match divide_by_content(&mut row) {
                None if row[0] < 0 => return false,
                None => {}
                Some(_) => {
                    let constant = std::mem::take(&mut row[0]);
                    tightest.entry(row).and_modify(|least| *least = constant.min(*least)).or_insert(constant);
                }
            }
        }
        for (coefficients, &constant) in &tightest {
            let opposite: Row = coefficients.iter().map(|value| -value).collect();
            let mut row = coefficients.clone();
            row[0] = constant;
            match tightest.get(&opposite).map(|other| other + constant) {
                Some(..0) => return false,
                Some(0) if *coefficients < opposite => {}
                Some(0) => self.zero.push(row),
                _ => self.non_negative.push(row),
            }
        }
        self.zero.retain(|row| row.iter().any(|&value| value != 0));
        self.zero.iter_mut().all(|row| divide_by_content(row) == Some(0))
    }

    /// Solves the first equality for a variable or, if none has a unit coefficient, makes its coefficients smaller.
    fn reduce_equality(mut self, width: usize, effort: &mut usize) -> Outcome {
        let equality = &self.zero[0];
        let columns = (1..width).filter(|&column| equality[column] != 0);
        let Some(variable) = columns.min_by_key(|&column| equality[column].abs()) else { return Ok(None) };
        let pivot = equality[variable];
        let mut replacement: Row = equality.iter().map(|value| -value.div_euclid(pivot)).collect();
        replacement[variable] = (pivot.abs() != 1).into();
        for row in self.zero.iter_mut().chain(&mut self.non_negative).filter(|row| row[variable] != 0) {
            let scale = std::mem::take(&mut row[variable]);
            row.iter_mut().zip(&replacement).for_each(|(value, part)| *value += scale * part);
        }
        let mut point = self.solve(width, effort)?;
        if let Some(point) = &mut point {
            point[variable] = dot(&replacement, point);
        }
        Ok(point)
    }

    /// Prefers a variable whose projection is exact, and then one that makes few rows.
    fn cheapest_variable(&self, width: usize) -> Option<usize> {
        let cost = |column: usize| {
            let (mut count, mut largest) = ([0, 0], [0, 0]);
            for row in self.non_negative.iter().filter(|row| row[column] != 0) {
                let side = usize::from(row[column] > 0);
                count[side] += 1;
                largest[side] = row[column].abs().max(largest[side]);
            }
            (count != [0, 0]).then_some((largest[0].min(largest[1]).max(1), count[0] * count[1], column))
        };
        (1..width).filter_map(cost).min().map(|(.., column)| column)
    }

    fn eliminate(self, variable: usize, width: usize, effort: &mut usize) -> Outcome {
        let rows = |sign| self.non_negative.iter().filter(|row| row[variable].signum() == sign).collect::<Vec<_>>();
        let (lower, upper) = (rows(1), rows(-1));
        if width * lower.len() * upper.len() > *effort {
            return Err(GaveUp);
        }
        for is_dark in [false, true] {
            let mut shadow = System { zero: vec![], non_negative: rows(0).into_iter().cloned().collect() };
            for (low, high) in lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high))) {
                let (a, b) = (low[variable], -high[variable]);
                let mut row: Row = low.iter().zip(high.iter()).map(|(low, high)| b * low + a * high).collect();
                row[0] -= if is_dark { (a - 1) * (b - 1) } else { 0 };
                shadow.non_negative.push(row);
            }
            match shadow.solve(width, effort)? {
                None if !is_dark => return Ok(None),
                None => {}
                Some(mut point) => {
                    point[variable] = 0;
                    let least = lower.iter().map(|row| -dot(row, &point).div_euclid(row[variable])).max();
                    let most = upper.iter().map(|row| dot(row, &point).div_euclid(-row[variable])).min();
                    let (least, most) = (least.unwrap_or(i128::MIN), most.unwrap_or(i128::MAX));
                    if least <= most {
                        point[variable] = 0.clamp(least, most);
                        return Ok(Some(point));
                    }
                }
            }
        }
        let steepest = upper.iter().map(|row| -row[variable]).max().unwrap_or(1);
        for low in lower {
            for distance in 0..=(steepest * low[variable] - steepest - low[variable]).div_euclid(steepest) {
                let mut splinter = System { zero: vec![low.clone()], ..self.clone() };
                splinter.zero[0][0] -= distance;
                if let Some(point) = splinter.solve(width, effort)? {
                    return Ok(Some(point));
                }
            }
        }
        Ok(None)
    }
}

pub fn dot(row: &[i128], point: &[i128]) -> i128 {
    row.iter().zip(point).fold(0, |sum, (a, b)| a.saturating_mul(*b).saturating_add(sum))
}

fn is_too_large(row: &[i128]) -> bool {
    row.iter().any(|value| !(-LARGEST..LARGEST).contains(value))
}

/// Returns what rounding the constant down lost, or `None` if the row has no variable.
fn divide_by_content(row: &mut [i128]) -> Option<i128> {
    let content = row[1..].iter().fold(0, |common, &value| if common == 1 { 1 } else { gcd(common, value) });
    let lost = row[0].checked_rem_euclid(content)?;
    if content > 1 {
        row.iter_mut().for_each(|value| *value = value.div_euclid(content));
    }
    Some(lost)
}
