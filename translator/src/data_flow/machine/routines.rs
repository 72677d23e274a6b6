//! The `acc_` routines, which act as their directives do.

use super::Machine;
use super::transfers::{Count, Section, Step};
use crate::data_flow::copies::Queue;
use crate::data_flow::memory::{Memory, Value};
use crate::data_flow::range::Range;
use crate::plan::Action;
use crate::program::Expr;

/// The values of `acc_device_none` and `acc_device_host`.
const HOST_TYPES: [i128; 2] = [0, 2];

impl<'a> Machine<'a, '_> {
    /// `name` comes after `acc_`.
    pub(super) fn routine(
        &mut self,
        name: &str,
        call: &'a Expr,
        arguments: &'a [Expr],
        values: &[Value],
        is_used: bool,
    ) {
        let stem = name.strip_suffix("_async").unwrap_or(name);
        let queue = values.last().filter(|_| stem != name).and_then(Queue::named);
        let (is_synchronous, step) = (queue.is_none(), Step { origin: call.span, queue });
        let targets: Vec<_> = values.iter().flat_map(Value::targets).collect();
        let section = |machine: &mut Self, action| machine.section_of_call(action, arguments, values);
        let (copy_out, create) = (Action::CopyOut { zero: false }, Action::Create { zero: false });
        match stem {
            // The result is a device address, through which anything may happen.
            "copyin" | "pcopyin" | "present_or_copyin" | "create" | "pcreate" | "present_or_create" if is_used => {
                self.memory.lose(targets)
            }
            "copyin" | "pcopyin" | "present_or_copyin" | "create" | "pcreate" | "present_or_create" => {
                let action = if stem.ends_with("copyin") { Action::CopyIn } else { create };
                section(self, action).iter_mut().for_each(|section| self.map(section, Count::Dynamic, &step));
            }
            "copyout" | "copyout_finalize" | "delete" | "delete_finalize" => {
                let action = if stem.starts_with("copyout") { copy_out } else { Action::Delete };
                let count = if stem.ends_with("finalize") { Count::AllDynamic } else { Count::Dynamic };
                section(self, action).inspect(|section| self.unmap(section, count, &step));
            }
            "update_device" | "update_self" => {
                let action = if stem == "update_self" { copy_out } else { Action::CopyIn };
                section(self, action).inspect(|section| self.refresh(section, false, &step));
            }
            "wait" | "wait_device" | "async_wait" | "async_test" | "async_test_device" => {
                self.wait(&values.first().and_then(Queue::named).unwrap_or(Queue::Unknown), is_synchronous)
            }
            _ if stem.contains("wait") || stem.starts_with("async_test") => self.wait(&Queue::Unknown, is_synchronous),
            // The program does not know either, and will act on the answer.
            "is_present" => {
                for id in targets {
                    self.memory
                        .get_mut(id)
                        .into_iter()
                        .for_each(|object| _ = object.copies.blocks.take_if(|blocks| blocks.is_empty()));
                }
            }
            "set_device_type" | "set_device_num" | "shutdown" | "shutdown_device" => {
                let is_host = values.last().and_then(Value::constant).is_some_and(|kind| HOST_TYPES.contains(&kind));
                self.change_device(is_host);
            }
            "attach" | "detach" | "detach_finalize" => {}
            _ => self.memory.lose(targets),
        }
    }

    /// Each device has its own present table, and the host as a device has no copies to get wrong.
    pub(super) fn change_device(&mut self, is_host: bool) {
        if is_host {
            self.steps_left = 0;
            self.memory = Memory::default();
        }
        self.memory.lose(self.memory.select(|object| !object.copies.is_absent()));
    }

    fn section_of_call(&mut self, action: Action, arguments: &'a [Expr], values: &[Value]) -> Option<Section<'a>> {
        let ([base, ..], [pointer, size, ..]) = (arguments, values) else { return None };
        let address = self.mapped_address(base, pointer.clone())?;
        let range = address.offset.zip(size.clone().integer()).map(|(start, size)| Range::new(start, &size));
        let section = Section { base, object: address.object, range, action, clause: None, is_inferred: false };
        Some(section).filter(|section| !section.is_empty())
    }
}
