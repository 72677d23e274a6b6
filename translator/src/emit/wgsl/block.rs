//! Moves a block of narrow integers between memory and a private array, a word at a time. The block may start anywhere in
//! a word, so each of its words is put together from two neighbours in memory.

use super::bytes::{Bytes, decode, encode, ones};
use super::place::At;
use super::printer::Printer;
use super::value::{Repr, Value};
use crate::program::BinaryOp::{BitAnd, BitOr, Eq, Shl, Shr};
use crate::program::{Expr, build};

struct Block {
    /// The word of memory that holds the first byte, and that byte's first bit in it.
    start: Bytes,
    shift: Value,
    /// The word that holds the last byte.
    last: Bytes,
    /// The array's elements, word by word.
    words: Vec<Vec<Expr>>,
    bits: u64,
}

impl Printer<'_> {
    pub fn load_block(&mut self, array: &Expr, first: &Expr) {
        let Some(Block { start, shift, last, words, bits }) = self.block_at(array, first) else {
            return self.each_element(array, first, |own, memory| (own, memory));
        };
        let places: Vec<_> = (0..words.len() as u64).map(|word| start.after(4 * word)).chain([last]).collect();
        let loaded: Vec<_> = (places.iter())
            .map(|bytes| {
                let word = self.load_bits(bytes, 4);
                self.snapshot("word", word)
            })
            .collect();
        for (elements, pair) in words.iter().zip(loaded.windows(2)) {
            let word = Value::call("funnel", &[pair[0].clone(), pair[1].clone(), shift.clone()], Repr::U32);
            let word = self.pin("packed", word);
            for (position, element) in elements.iter().enumerate() {
                let range = [position as u64 * bits, bits].map(|number| Value::int(number, Repr::U32));
                let field = Value::call("extractBits", &[&[word.clone()][..], &range].concat(), Repr::U32);
                let place = self.place(element);
                self.store(&place, decode(field, &element.ty));
            }
        }
    }

    pub fn store_block(&mut self, array: &Expr, first: &Expr) {
        let Some(Block { start, shift, last, words, bits }) = self.block_at(array, first) else {
            return self.each_element(array, first, |own, memory| (memory, own));
        };
        let mut packed = Vec::new();
        for elements in &words {
            let parts = elements.iter().zip(0..).map(|(element, position)| {
                encode(self.value(element).cast(Repr::U32)).with(BitAnd, ones(bits)).with(Shl, position * bits)
            });
            let word = parts.reduce(|low, high| low.binary(BitOr, high));
            packed.extend(word.map(|word| self.pin("packed", word)));
        }
        let aligned = self.scope(|this| {
            packed.iter().zip(0..).for_each(|(word, number)| this.store_word(&start.after(4 * number), word.clone()));
        });
        let shifted = self.scope(|this| {
            let rest = this.pin("rest", Value::int(32, Repr::U32).binary(crate::program::BinaryOp::Sub, shift.clone()));
            let all = || Value::int(u32::MAX, Repr::U32);
            this.store_part(&start, all().shift(Shl, shift.clone()), packed[0].clone().shift(Shl, shift.clone()));
            for (pair, number) in packed.windows(2).zip(1..) {
                let word = Value::call("funnel", &[pair[0].clone(), pair[1].clone(), rest.clone()], Repr::U32);
                this.store_word(&start.after(4 * number), word);
            }
            this.store_part(&last, all().shift(Shr, rest.clone()), packed[packed.len() - 1].clone().shift(Shr, rest));
        });
        self.branch(&shift.binary(Eq, Value::int(0, Repr::U32)), aligned, shifted);
    }

    /// `None` if the memory is not made of words.
    fn block_at(&mut self, array: &Expr, first: &Expr) -> Option<Block> {
        let At::Bytes(bytes) = self.place(first).at else { return None };
        let bytes = self.pin_bytes(&bytes);
        let (size, element_size) = (self.size_of(&array.ty), self.size_of(&first.ty));
        let mut word_of = |name, bytes: Bytes| {
            let offset = self.pin(name, bytes.offset.with(Shr, 2).with(Shl, 2));
            Bytes::new(bytes.memory, offset, 4)
        };
        let (start, last) = (word_of("first_word", bytes.clone()), word_of("last_word", bytes.after(size - 1)));
        let elements: Vec<_> =
            (0..size / element_size).map(|number| build::index(array.clone(), build::int(number.into()))).collect();
        let words = elements.chunks(4 / element_size as usize).map(<[Expr]>::to_vec).collect();
        Some(Block { start, shift: self.pin("shift", bytes.first_bit()), last, words, bits: 8 * element_size })
    }

    fn each_element(&mut self, array: &Expr, first: &Expr, direction: impl Fn(Expr, Expr) -> (Expr, Expr)) {
        for number in 0..self.size_of(&array.ty) / self.size_of(&first.ty) {
            let [own, memory] = [array.clone(), build::address_of(first.clone())]
                .map(|base| build::index(base, build::int(number.into())));
            let (to, from) = direction(own, memory);
            self.statements(&[&build::assign(to, from)]);
        }
    }
}
