//! Calls: into the unit's own functions, to the C library, and to code that cannot be seen.

use super::accesses::Use;
use super::{Frame, Jump, Machine};
use crate::data_flow::copies::Queue;
use crate::data_flow::memory::{Memory, Object, Value};
use crate::data_flow::outline::callee;
use crate::program::{Expr, FunctionId, Storage};

impl<'a> Machine<'a, '_> {
    pub(super) fn call(&mut self, call: &'a Expr, arguments: &'a [Expr], is_used: bool) -> Value {
        let values: Vec<Value> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        let Some(id) = callee(call) else { return self.call_unseen(call, &values, true) };
        let (unit, is_recursive) = (self.outline.unit, self.frames.iter().any(|frame| frame.function == id));
        if let Some(name) = self.outline.routine(id) {
            self.routine(name, call, arguments, &values, is_used);
            Value::Unknown
        } else if self.outline.body(id).is_some() && !is_recursive {
            self.enter(id, values)
        } else if unit[id].body.is_some() {
            self.call_unseen(call, &values, true)
        } else if let Some(result) = self.call_known(&unit[id].name, arguments, &values) {
            result
        } else if unit.syntax.library_functions.contains(&id) {
            self.call_library(arguments, &values, is_used && call.ty.is_pointer());
            Value::Unknown
        } else {
            self.call_unseen(call, &values, false)
        }
    }

    pub(super) fn enter(&mut self, function: FunctionId, arguments: Vec<Value>) -> Value {
        let Some(body) = self.outline.body(function) else { return Value::Unknown };
        let (parameters, mut arguments) = (&self.outline.unit[function].parameters, arguments.into_iter());
        parameters.iter().for_each(|var| self.bind(var, arguments.next().unwrap_or(Value::Unknown)));
        self.memory.lose(arguments.flat_map(|extra| extra.targets()).collect());

        let outer_jumps = std::mem::take(&mut self.jumps);
        let was_guarded = self.sweep.as_ref().is_some_and(|sweep| sweep.is_guarded);
        self.frames.push(Frame { function, statement: None });
        self.execute(body);
        self.frames.pop();
        self.set_guarded(was_guarded);

        let mut results = Vec::new();
        for (jump, memory) in std::mem::replace(&mut self.jumps, outer_jumps) {
            self.memory.join(&memory);
            if let Jump::Return(value) = jump {
                results.push(value);
            }
        }
        parameters.iter().for_each(|var| self.memory.destroy(var.into()));
        results.into_iter().reduce(|a, b| self.either(&a, &b)).unwrap_or(Value::Unknown)
    }

    /// The functions of the C library that allocate, move bytes or do not return.
    fn call_known(&mut self, name: &str, arguments: &'a [Expr], values: &[Value]) -> Option<Value> {
        let integer = |position: usize| values.get(position)?.clone().integer();
        let product = |first: usize| Some(integer(first)? * integer(first + 1)?);
        let (uses, size): (&[Use], _) = match name {
            "malloc" | "alloca" => return Some(self.allocate(Object::fresh(integer(0)))),
            "aligned_alloc" => return Some(self.allocate(Object::fresh(integer(1)))),
            "calloc" => return Some(self.allocate(Object::fresh(product(0)))),
            "free" => {
                values.iter().flat_map(Value::targets).for_each(|id| self.memory.destroy(id));
                return Some(Value::Unknown);
            }
            "exit" | "_Exit" | "quick_exit" | "abort" | "longjmp" => {
                self.memory = Memory::default();
                return Some(Value::Unknown);
            }
            "memcpy" | "memmove" => (&[Use::Write, Use::Read], integer(2)),
            "memset" => (&[Use::Write], integer(2)),
            "memcmp" => (&[Use::Read, Use::Read], integer(2)),
            "fwrite" => (&[Use::Read], product(1)),
            _ => return None,
        };
        for ((argument, value), &usage) in arguments.iter().zip(values).zip(uses).rev() {
            if let Value::Pointer(address) = value {
                self.touch(argument, address, size.clone(), usage);
                if uses[0] == Use::Write {
                    self.memory.clobber(address.object);
                }
            }
        }
        Some(values.first().filter(|_| uses[0] == Use::Write).cloned().unwrap_or(Value::Unknown))
    }

    /// A library function may write through its pointers, but has no directives.
    fn call_library(&mut self, arguments: &'a [Expr], values: &[Value], may_return_argument: bool) {
        for (argument, value) in arguments.iter().zip(values) {
            let is_read_only = argument.ty.element().is_some_and(|element| element.qualifiers.is_const);
            match value {
                Value::Pointer(_) if is_read_only && !may_return_argument => {}
                Value::Pointer(address) if !may_return_argument => {
                    self.touch(argument, address, None, Use::Write);
                    self.memory.clobber(address.object);
                }
                _ => self.memory.lose(value.targets()),
            }
        }
    }

    /// Such code may do anything to what it can reach, and may wait for any queue.
    fn call_unseen(&mut self, call: &Expr, values: &[Value], sees_statics: bool) -> Value {
        let variables = self.outline.statics.iter().map(|declarator| &declarator.var);
        let visible =
            variables.filter(|var| (sees_statics || var.storage == Storage::External) && !var.ty.qualifiers.is_const);
        self.memory.lose(visible.map(Into::into).chain(values.iter().flat_map(Value::targets)).collect());
        self.spend(self.outline.statics.len() / 16);
        self.wait(&Queue::Unknown, true);
        let mut result = Object::foreign(None);
        result.copies.is_newly_returned = true;
        if call.ty.is_pointer() { self.allocate(result) } else { Value::Unknown }
    }
}
