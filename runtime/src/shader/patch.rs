//! Adds to naga's SPIR-V what C needs and WGSL cannot say.
//!
//! - Floating-point operations are `NoContraction`, so the driver neither reassociates nor fuses them.
//! - NaN, infinities, signed zeros and denormal numbers are kept, where the device can.
//! - `x != y` is true if either is NaN, and `max` and `min` give the operand that is not.
//! - Each binding is `Aliased` or `Restrict`.
//! - On a GPU, short loops are unrolled, so that the arrays that they index stay in registers.
//! - A barrier orders memory only among the work-items that meet at it, and a sub-group's orders all memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op, LoopControl, MemorySemantics, Op, Scope};

pub struct Patch<'a> {
    pub special_value_widths: Vec<u32>,
    pub denormal_widths: Vec<u32>,
    /// A sub-group is one thread's vector, so its lanes need not wait for each other.
    pub is_lockstep: bool,
    /// By descriptor set and binding.
    pub sharing: &'a dyn Fn(u32, u32) -> Sharing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Alone,
    Aliased,
}

const MOST_TRIPS: u32 = 32;
const MOST_INSTRUCTIONS: u32 = 24_000;
const HEADER_WORDS: usize = 5;
/// The header's word that holds the first unused id.
const BOUND: usize = 3;

impl Patch<'_> {
    pub fn apply(&self, words: &[u32]) -> Vec<u32> {
        let sharing = self.variables(words);
        let modes = [
            (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve, &self.special_value_widths),
            (Capability::DenormPreserve, ExecutionMode::DenormPreserve, &self.denormal_widths),
        ];
        let mut decorations: Vec<_> =
            instructions(words).filter_map(rounded_result).map(|id| (id, Decoration::NoContraction)).collect();
        decorations.extend(sharing.iter().map(|(&variable, sharing)| match sharing {
            Sharing::Alone => (variable, Decoration::Restrict),
            Sharing::Aliased => (variable, Decoration::Aliased),
        }));

        let mut out = words[..HEADER_WORDS].to_vec();
        let subgroup_scope = subgroup_scope(words);
        let short_loops = if self.is_lockstep { HashSet::new() } else { short_loops(words) };
        let all_memory = out[BOUND];
        out[BOUND] += 1;
        for (capability, ..) in modes.iter().filter(|(.., widths)| !widths.is_empty()) {
            emit(&mut out, Op::Capability, &[*capability as u32]);
        }
        for (op, operands) in instructions(words) {
            match (op, operands) {
                (Op::EntryPoint, &[_, function, ..]) => {
                    emit(&mut out, op, operands);
                    for (_, mode, widths) in modes {
                        widths
                            .iter()
                            .for_each(|&width| emit(&mut out, Op::ExecutionMode, &[function, mode as u32, width]));
                    }
                }
                // Drivers read such a binding through a cache that does not see writes to its alias.
                (Op::Decorate, &[variable, decoration])
                    if decoration == Decoration::NonWritable as u32
                        && sharing.get(&variable) == Some(&Sharing::Aliased) => {}
                (Op::Constant, &[ty, id, _]) if Some(id) == subgroup_scope => {
                    let semantics = MemorySemantics::ACQUIRE_RELEASE
                        | MemorySemantics::UNIFORM_MEMORY
                        | MemorySemantics::WORKGROUP_MEMORY;
                    emit(&mut out, op, operands);
                    emit(&mut out, op, &[ty, all_memory, semantics.bits()]);
                }
                // lavapipe would wait here for the whole work-group, whose other teams may never come.
                (Op::ControlBarrier, &[scope, ..]) if Some(scope) == subgroup_scope && self.is_lockstep => {
                    emit(&mut out, Op::MemoryBarrier, &[scope, all_memory]);
                }
                (Op::ControlBarrier, &[scope, _, semantics]) => {
                    emit(
                        &mut out,
                        op,
                        &[scope, scope, if Some(scope) == subgroup_scope { all_memory } else { semantics }],
                    );
                }
                (Op::LoopMerge, &[merge, next, _]) if short_loops.contains(&merge) => {
                    emit(&mut out, op, &[merge, next, LoopControl::UNROLL.bits()]);
                }
                (Op::ExtInst, &[ty, id, set, function, a, b]) if let Some(ignoring) = ignoring_nan(function) => {
                    emit(&mut out, op, &[ty, id, set, ignoring as u32, a, b]);
                }
                (Op::FOrdNotEqual, _) => emit(&mut out, Op::FUnordNotEqual, operands),
                _ => {
                    // Annotations end where the types begin.
                    if (Op::TypeVoid..=Op::TypeFunction).contains(&op) {
                        decorations
                            .drain(..)
                            .for_each(|(id, decoration)| emit(&mut out, Op::Decorate, &[id, decoration as u32]));
                    }
                    emit(&mut out, op, operands);
                }
            }
        }
        out
    }

    /// The sharing of each variable that has a binding.
    fn variables(&self, words: &[u32]) -> BTreeMap<u32, Sharing> {
        let decorated = |wanted: Decoration| {
            instructions(words).filter_map(move |instruction| match instruction {
                (Op::Decorate, &[id, decoration, value]) if decoration == wanted as u32 => Some((id, value)),
                _ => None,
            })
        };
        let sets: HashMap<_, _> = decorated(Decoration::DescriptorSet).collect();
        decorated(Decoration::Binding).map(|(id, binding)| (id, (self.sharing)(sets[&id], binding))).collect()
    }
}

/// The constant with which the module's barriers name the sub-group, if any does.
fn subgroup_scope(words: &[u32]) -> Option<u32> {
    let scopes: Vec<_> =
        instructions(words).filter(|&(op, _)| op == Op::ControlBarrier).map(|(_, operands)| operands[0]).collect();
    instructions(words).find_map(|instruction| match instruction {
        (Op::Constant, &[_, id, value]) if value == Scope::Subgroup as u32 && scopes.contains(&id) => Some(id),
        _ => None,
    })
}

/// The merge blocks of loops whose first test is `counter < constant`, and that stay small when unrolled. Drivers obey
/// the hint at any size, and a nest of such loops could take minutes to compile.
fn short_loops(words: &[u32]) -> HashSet<u32> {
    struct Loop {
        merge: u32,
        trips: Option<u32>,
        is_past_test: bool,
        size_outside: u32,
    }
    let (mut constants, mut functions, mut found) = (HashMap::new(), HashMap::new(), HashSet::new());
    let (mut open, mut size, mut function) = (Vec::<Loop>::new(), 0u32, 0);
    for instruction in instructions(words) {
        size = size.saturating_add(1);
        match (instruction, open.last_mut()) {
            ((Op::Constant, &[_, id, value @ ..=MOST_TRIPS]), _) => _ = constants.insert(id, value),
            ((Op::Function, &[_, id, ..]), _) => (function, size) = (id, 0),
            ((Op::FunctionEnd, _), _) => _ = functions.insert(function, size),
            ((Op::FunctionCall, &[_, _, callee, ..]), _) => {
                size = size.saturating_add(functions.get(&callee).map_or(0, |&size| size))
            }
            ((Op::LoopMerge, &[merge, ..]), _) => {
                open.push(Loop { merge, trips: None, is_past_test: false, size_outside: std::mem::take(&mut size) });
            }
            ((Op::SLessThan, &[_, _, _, bound]), Some(inner)) if !inner.is_past_test => {
                inner.trips = constants.get(&bound).copied()
            }
            ((Op::BranchConditional, _), Some(inner)) => inner.is_past_test = true,
            ((Op::Label, &[label]), Some(inner)) if label == inner.merge => {
                let unrolled =
                    inner.trips.map(|trips| trips.saturating_mul(size)).filter(|&size| size <= MOST_INSTRUCTIONS);
                found.extend(unrolled.map(|_| label));
                size = inner.size_outside.saturating_add(unrolled.unwrap_or(size));
                open.pop();
            }
            _ => {}
        }
    }
    found
}

fn ignoring_nan(function: u32) -> Option<GlslStd450Op> {
    match GlslStd450Op::from_u32(function)? {
        GlslStd450Op::FMax => Some(GlslStd450Op::NMax),
        GlslStd450Op::FMin => Some(GlslStd450Op::NMin),
        _ => None,
    }
}

/// The result of a floating-point operation that a driver might merge with another.
fn rounded_result(instruction: (Op, &[u32])) -> Option<u32> {
    match instruction {
        (
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FNegate | Op::VectorTimesScalar | Op::Dot,
            &[_, id, ..],
        ) => Some(id),
        (Op::ExtInst, &[_, id, _, function, ..]) if function == GlslStd450Op::Fma as u32 => Some(id),
        _ => None,
    }
}

fn instructions(words: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let instruction = rest.split_off(..(rest.first()? >> 16) as usize)?;
        Some((Op::from_u32(instruction[0] & 0xffff).expect("naga writes known instructions"), &instruction[1..]))
    })
}

fn emit(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend(operands);
}
