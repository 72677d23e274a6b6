//! Builds the function that appends one message to the buffer, for targets that have no templates.

use super::new_variable;
use crate::program::BinaryOp::{Add, BitOr, Div, Le, Lt, Mul, Rem, Shl, Shr};
use crate::program::build::{self, add, assign, binary, index, int, var};
use crate::program::{
    Atomic, AtomicChange, Captured, Channel, Expr, Function, FunctionId, LoopHeader, Scalar, Signature, Span, Stmt,
    StmtKind, Storage, Type, TypeKind, Unit, Var,
};

/// These are as in accport_messages.h.
const CAPACITY: i128 = 1 << 22;
const HEADER: i128 = 2;

pub fn add_to(unit: &mut Unit, channel: Channel, format: &[u8], arguments: &[Expr]) -> FunctionId {
    let word = Type::from(Scalar::UInt);
    let buffer = new_variable(unit, "buffer", word.pointer_to(), Storage::Parameter);
    let [size, at] = ["size", "at"].map(|name| new_variable(unit, name, word.clone(), Storage::Automatic));
    let parameter = |argument: &Expr| new_variable(unit, "value", argument.ty.unqualified(), Storage::Parameter);
    let values: Vec<_> = arguments.iter().map(parameter).collect();

    let mut record = Record { buffer: buffer.clone(), at: at.clone(), stores: Vec::new() };
    let text = [format, &[0; 4][format.len() % 4..]].concat();
    let packed = text.chunks(4).map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | i128::from(byte)));
    record.words([var(&size), int(channel as i128)].into_iter().chain(packed.map(int)).collect());
    let fixed = 2 + text.len() / 4 + 2 * values.iter().filter(|value| !value.ty.is_pointer()).count();
    let mut body = vec![build::declare(&size, Some(int(fixed as i128)))];
    for value in &values {
        if value.ty.is_pointer() {
            let [length, k] = ["length", "k"].map(|name| new_variable(unit, name, word.clone(), Storage::Automatic));
            body.extend(measure(value, &length));
            body.push(build::update(Add, var(&size), words_of(&length)));
            record.string(value, &length, &k);
        } else {
            record.words(halves(value));
        }
    }

    let (used, start) = (index(var(&buffer), int(0)), add(var(&at), int(HEADER)));
    if channel == Channel::FailedAssertion {
        body.push(atomic(index(var(&buffer), int(1)), AtomicChange::Store(build::convert(int(1), word.clone())), None));
    }
    // A full buffer takes no more, so the count cannot wrap around.
    let leave_if_full = build::when(binary(Lt, int(CAPACITY), var(&at)), build::stmt(StmtKind::Return(None)));
    let reserve = AtomicChange::Combine { op: Add, operand: var(&size), via: word, is_reversed: false };
    let fits = binary(Le, add(var(&at), var(&size)), int(CAPACITY));
    let ends_list = assign(index(var(&buffer), start), int(0));
    body.extend([
        build::declare(&at, None),
        atomic(used.clone(), AtomicChange::None, Some(&at)),
        leave_if_full.clone(),
        atomic(used, reserve, Some(&at)),
        leave_if_full,
        build::stmt(StmtKind::If(fits, Box::new(build::block(record.stores)), Some(Box::new(ends_list)))),
    ]);

    let parameters: Vec<_> = [buffer].into_iter().chain(values).collect();
    let types = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
    unit.functions.push(Function {
        name: if channel == Channel::FailedAssertion { "fail_assertion" } else { "record_message" }.to_owned(),
        signature: Signature { result: TypeKind::Void.into(), parameters: types, is_variadic: false },
        is_static: true,
        span: Span::NONE,
        parameters,
        body: Some(build::block(body)),
        routine: None,
    });
    FunctionId(unit.functions.len() as u32 - 1)
}

/// The statements that fill the words from `at` on, and move it along.
struct Record {
    buffer: Var,
    at: Var,
    stores: Vec<Stmt>,
}

impl Record {
    fn word(&self, offset: Expr) -> Expr {
        index(var(&self.buffer), add(var(&self.at), add(offset, int(HEADER))))
    }

    fn words(&mut self, values: Vec<Expr>) {
        let count = int(values.len() as i128);
        for (offset, value) in (0..).zip(values) {
            self.stores.push(assign(self.word(int(offset)), value));
        }
        self.stores.push(build::update(Add, var(&self.at), count));
    }

    fn string(&mut self, text: &Var, length: &Var, k: &Var) {
        let (word, lane) = (self.word(binary(Div, var(k), int(4))), binary(Rem, var(k), int(4)));
        let byte = build::convert(build::convert(index(var(text), var(k)), Scalar::UChar), Scalar::UInt);
        let body = build::block(vec![
            build::when(build::not(lane.clone()), assign(word.clone(), int(0))),
            build::update(BitOr, word, binary(Shl, byte, binary(Mul, int(8), lane))),
        ]);
        let (init, condition) = (build::declare(k, Some(int(0))), binary(Le, var(k), var(length)));
        let header = LoopHeader::For { init, condition: Some(condition), step: Some(build::increment(var(k))) };
        self.stores.push(build::stmt(StmtKind::Loop(Box::new(header), Box::new(body))));
        self.stores.push(build::update(Add, var(&self.at), words_of(length)));
    }
}

fn measure(text: &Var, length: &Var) -> [Stmt; 2] {
    let (header, step) = (LoopHeader::While(index(var(text), var(length))), build::increment(var(length)));
    let count = StmtKind::Loop(Box::new(header), Box::new(build::stmt(StmtKind::Expr(step))));
    [build::declare(length, Some(int(0))), build::stmt(count)]
}

/// The words that a string and its final zero take.
fn words_of(length: &Var) -> Expr {
    add(binary(Div, var(length), int(4)), int(1))
}

/// A number's low and high words.
fn halves(number: &Var) -> Vec<Expr> {
    if number.ty.is_float() {
        let words = build::convert(build::address_of(var(number)), Type::from(Scalar::UInt).pointer_to());
        return vec![index(words.clone(), int(0)), index(words, int(1))];
    }
    let is_wide = number.ty.scalar().is_some_and(|scalar| scalar.size() == 8);
    vec![var(number), if is_wide { binary(Shr, var(number), int(32)) } else { int(0) }]
}

/// It is never printed as C, so it needs no plain form.
fn atomic(target: Expr, change: AtomicChange, old: Option<&Var>) -> Stmt {
    let capture = old.map(|old| (var(old), Captured::Before));
    build::stmt(StmtKind::Atomic(Box::new(Atomic { target, change, capture, plain: build::stmt(StmtKind::Empty) })))
}
