//! Numbers in raw memory, which is made of words and counted in bytes.
//!
//! A number that is wider than a word, or than its alignment, is moved in halves. Neighbouring work-items may store to
//! different parts of one word, so in shared memory a partial store is a pair of atomic operations.

use super::facts::{Need, Node};
use super::printer::Printer;
use super::types::{repr_of, scalar_repr};
use super::value::{Repr, Value};
use crate::program::BinaryOp::{BitAnd, BitOr, Shl, Shr};
use crate::program::{BitField, Scalar, Type, TypeKind};

#[derive(Clone)]
pub struct Bytes {
    pub memory: Memory,
    pub offset: Value,
    /// A power of two that divides the offset.
    pub align: u64,
}

#[derive(Clone)]
pub enum Memory {
    Root(Node),
    /// A record's value, within `owner`.
    Words {
        text: String,
        owner: Node,
    },
    /// The offset is an address.
    Addresses,
}

impl Bytes {
    pub fn new(memory: Memory, offset: Value, align: u64) -> Bytes {
        Bytes { memory, offset: offset.rooted(None), align }
    }

    pub fn after(&self, distance: u64) -> Bytes {
        let offset = self.offset.clone().plus(Value::int(distance, self.offset.repr));
        Bytes::new(self.memory.clone(), offset, self.align).aligned_to(distance)
    }

    /// What remains of the alignment after a step by some multiple of `size`.
    pub fn aligned_to(self, size: u64) -> Bytes {
        Bytes { align: 1 << (self.align | size).trailing_zeros(), ..self }
    }

    /// The position of the first bit within its word.
    pub fn first_bit(&self) -> Value {
        if self.align >= 4 {
            return Value::int(0, Repr::U32);
        }
        self.offset.clone().with(BitAnd, 3).cast(Repr::U32).times(Value::int(8, Repr::U32))
    }

    fn moves_at_once(&self, size: u64) -> bool {
        size <= self.align && (size <= 4 || matches!(self.memory, Memory::Addresses))
    }
}

/// The number whose bits are the low bits of `bits`, which is otherwise zero.
pub fn decode(bits: Value, ty: &Type) -> Value {
    match ty.scalar() {
        Some(scalar) if scalar.size() < 4 && scalar.is_signed() => extract(bits.cast(Repr::I32), 0, 8 * scalar.size()),
        Some(Scalar::Bool) => bits.cast(Repr::Bool),
        _ => bits.bitcast(repr_of(ty)),
    }
}

/// A number's bits. Those above a narrow type's width mean nothing.
pub fn encode(value: Value) -> Value {
    let bits = value.repr.bits();
    value.bitcast(bits)
}

/// Some bits of an integer, extended as its signedness says.
pub fn extract(value: Value, first: u64, width: u64) -> Value {
    let size = if value.repr.is_wide() { 64 } else { 32 };
    if value.repr == value.repr.bits() {
        value.with(Shr, first).with(BitAnd, ones(width))
    } else if size == 32 && value.constant.is_none() {
        Value::call_typed(
            "extractBits",
            &[value, Value::int(first, Repr::U32), Value::int(width, Repr::U32)],
            Repr::I32,
        )
    } else {
        value.with(Shl, size - first - width).with(Shr, size - width)
    }
}

pub fn ones(width: u64) -> u64 {
    u64::MAX >> (64 - width.max(1))
}

impl Printer<'_> {
    pub fn load_number(&mut self, bytes: &Bytes, ty: &Type) -> Value {
        match ty.kind {
            TypeKind::Complex(part) => {
                let bytes = self.pin_bytes(bytes);
                let parts = [0, part.size()].map(|offset| self.load_number(&bytes.after(offset), &part.into()));
                Value::call(repr_of(ty).name(), &parts, repr_of(ty))
            }
            TypeKind::Scalar(Scalar::LongDouble) => {
                let bytes = self.extended(bytes);
                let parts = [self.load_bits(&bytes, 8), self.load_bits(&bytes.after(8), 4)];
                Value::call("from_extended", &parts, Repr::F64)
            }
            _ => {
                let size = self.size_of(ty);
                decode(self.load_bits(bytes, size), ty)
            }
        }
    }

    pub fn store_number(&mut self, bytes: &Bytes, ty: &Type, value: Value) {
        match ty.kind {
            TypeKind::Complex(part) => {
                let (bytes, value) = (self.pin_bytes(bytes), self.pin("number", value));
                for (offset, name) in [(0, "x"), (part.size(), "y")] {
                    self.store_number(&bytes.after(offset), &part.into(), value.member(name, scalar_repr(part)));
                }
            }
            TypeKind::Scalar(Scalar::LongDouble) => {
                let bytes = self.extended(bytes);
                let parts = self.pin("extended", Value::call("to_extended", &[value], Repr::Composite));
                self.store_bits(&bytes, 8, parts.member("x", Repr::U64), u64::MAX);
                self.store_bits(&bytes.after(8), 8, parts.member("y", Repr::U64), u64::MAX);
            }
            _ => {
                let size = self.size_of(ty);
                self.store_bits(bytes, size, encode(value), ones(8 * size));
            }
        }
    }

    pub fn load_field(&mut self, bytes: &Bytes, field: BitField, ty: &Type) -> Value {
        let size = self.size_of(ty);
        let bits = self.load_bits(bytes, size);
        field_of(bits, field, ty)
    }

    pub fn store_field(&mut self, bytes: &Bytes, BitField { first, width }: BitField, ty: &Type, value: Value) {
        let size = self.size_of(ty);
        self.store_bits(bytes, size, encode(value).with(Shl, first), ones(width.into()) << first);
    }

    /// The word that holds the first byte, in memory that has a name.
    pub fn word(&self, bytes: &Bytes) -> String {
        let index = bytes.offset.clone().with(Shr, 2);
        match &bytes.memory {
            Memory::Root(root) => self.cell(*root, &index),
            Memory::Words { text, .. } => format!("{text}[{}]", index.bare()),
            Memory::Addresses => unreachable!("the library reads the pages"),
        }
    }

    pub fn pin_bytes(&mut self, bytes: &Bytes) -> Bytes {
        Bytes { offset: self.pin("offset", bytes.offset.clone()), ..bytes.clone() }
    }

    fn extended(&mut self, bytes: &Bytes) -> Bytes {
        if !cfg!(target_arch = "x86_64") {
            self.refuse("a `long double` in memory, except in the format of x86-64");
        }
        self.pin_bytes(bytes)
    }

    /// A library function that takes an address.
    fn accessor(&self, name: &str) -> String {
        if self.facts.has_frame() { format!("{name}_anywhere") } else { name.to_owned() }
    }

    fn is_atomic(&self, memory: &Memory) -> bool {
        matches!(memory, Memory::Root(root) if self.roots[root].atomic.is_some())
    }

    pub fn load_bits(&mut self, bytes: &Bytes, size: u64) -> Value {
        let bytes = if size == 4 && bytes.align >= 4 || size == 8 && bytes.moves_at_once(8) {
            bytes.clone()
        } else {
            self.pin_bytes(bytes)
        };
        if !bytes.moves_at_once(size) {
            let [low, high] = [0, size / 2].map(|offset| self.load_bits(&bytes.after(offset), size / 2));
            return match size {
                8 => Value::call("join_words", &[low, high], Repr::U64),
                _ => low.binary(BitOr, high.with(Shl, 4 * size)),
            };
        }
        let word = match bytes.memory {
            Memory::Addresses => {
                let repr = if size == 8 { Repr::U64 } else { Repr::U32 };
                let function = self.accessor(&format!("load_{}", repr.name()));
                Value::call(&function, std::slice::from_ref(&bytes.offset), repr)
            }
            _ if self.is_atomic(&bytes.memory) => Value::new(format!("atomicLoad(&{})", self.word(&bytes)), Repr::U32),
            _ => Value::new(self.word(&bytes), Repr::U32),
        };
        if size < 4 { word.shift(Shr, bytes.first_bit()).with(BitAnd, ones(8 * size)) } else { word }
    }

    /// Stores those bits that are set in `mask`.
    fn store_bits(&mut self, bytes: &Bytes, size: u64, bits: Value, mask: u64) {
        let is_whole = size >= 4 && mask == ones(8 * size);
        if mask == 0 {
            return;
        }
        if bytes.moves_at_once(size) && is_whole {
            return self.store_word(bytes, bits);
        }
        let bytes = self.pin_bytes(bytes);
        if !bytes.moves_at_once(size) || size == 8 {
            let (bits, half) = (self.pin("bits", bits), 4 * size);
            self.store_bits(&bytes, size / 2, bits.clone().cast(Repr::U32), mask & ones(half));
            return self.store_bits(
                &bytes.after(size / 2),
                size / 2,
                bits.with(Shr, half).cast(Repr::U32),
                mask >> half,
            );
        }
        let first_bit = self.pin("first_bit", bytes.first_bit());
        let bits = bits.with(BitAnd, mask).shift(Shl, first_bit.clone());
        let mask = Value::int(mask, Repr::U32).shift(Shl, first_bit);
        self.store_part(&bytes, mask, bits);
    }

    /// Stores `bits`, which lie within `mask`, in the word that holds the first byte.
    pub fn store_part(&mut self, bytes: &Bytes, mask: Value, bits: Value) {
        let bytes = bytes.clone();
        match bytes.memory {
            Memory::Addresses => {
                let call = Value::call(&self.accessor("store_part"), &[bytes.offset, mask, bits], Repr::Composite);
                self.line(format!("{call};"));
            }
            Memory::Root(root) if !self.roots[&root].is_private => {
                self.facts.require(root, Need::IntegerAtomics);
                let (word, bits) = (self.word(&bytes), self.pin("bits", bits));
                self.line(format!("atomicAnd(&{word}, {});", mask.invert().binary(BitOr, bits.clone())));
                self.line(format!("atomicOr(&{word}, {bits});"));
            }
            _ => {
                let bits = self.pin("bits", bits);
                let kept = Value::new(self.word(&bytes), Repr::U32).binary(BitAnd, mask.invert());
                self.store_word(&bytes, kept.binary(BitOr, bits));
            }
        }
    }

    pub fn store_word(&mut self, bytes: &Bytes, bits: Value) {
        let line = match bytes.memory {
            Memory::Addresses => {
                format!("{}({}, {bits});", self.accessor(&format!("store_{}", bits.repr.name())), bytes.offset)
            }
            _ if self.is_atomic(&bytes.memory) => format!("atomicStore(&{}, {bits});", self.word(bytes)),
            Memory::Root(owner) | Memory::Words { owner, .. } => {
                self.facts.require(owner, Need::Writable);
                format!("{} = {};", self.word(bytes), bits.bare())
            }
        };
        self.line(line);
    }
}

/// A bit-field's value, from the bits of the integer that holds it.
pub fn field_of(bits: Value, BitField { first, width }: BitField, ty: &Type) -> Value {
    let is_signed = ty.scalar().is_some_and(Scalar::is_signed);
    let bits = if is_signed { bits.cast(repr_of(ty)) } else { bits };
    extract(bits, first.into(), width.into()).cast(repr_of(ty))
}
