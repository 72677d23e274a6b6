//! Calls. A C function becomes one WGSL function for each combination of roots that its arguments lead into.

use super::facts::{Instance, Need, Node, Slot};
use super::printer::{Printer, braced};
use super::types::repr_of;
use super::value::{Repr, Value};
use crate::program::{Channel, Expr, ExprKind, Stmt, Type, TypeKind, Var, build};

impl Printer<'_> {
    pub fn call(&mut self, callee: &Expr, arguments: &[Expr], result: &Type) -> Value {
        let ExprKind::Function(id) = callee.unconverted().kind else { return self.refuse("a call through a pointer") };
        let id = self.unit.bound(id);
        let function = &self.unit[id];
        let Some(body) = &function.body else {
            return self.refuse(format!("a call of `{}`, which has no definition for the device", function.name));
        };
        if self.callers.contains(&id) {
            return self.refuse(format!("a recursive call of `{}`", function.name));
        }
        if arguments.len() != function.parameters.len() {
            return self
                .refuse(format!("a call of `{}` with another number of arguments than it declares", function.name));
        }
        let values: Vec<Value> = std::iter::zip(arguments, &function.parameters)
            .map(|(argument, parameter)| {
                let value = self.value(argument);
                self.convert(value, &argument.ty, &parameter.ty)
            })
            .collect();
        let instance = (id, values.iter().map(|value| value.root).collect());
        if !self.instances.contains_key(&instance) {
            self.callers.push(id);
            self.print_function(&instance, body);
            self.callers.pop();
        }
        let root = self.facts.root_of(&self.result_slot(&instance));
        Value::call_typed(&self.instances[&instance], &values, if root.is_some() { Repr::I32 } else { repr_of(result) })
            .rooted(root)
    }

    /// Prints a message, which for an assertion is only recorded if that fails.
    pub fn message(&mut self, expr: &Expr) {
        let Some((message, operands)) = self.unit.message(expr) else { return };
        let recorder = build::expr(ExprKind::Function(message.recorder), TypeKind::Void);
        let call = |this: &mut Self, arguments| {
            let call = this.call(&recorder, arguments, &TypeKind::Void.into());
            this.line(format!("{call};"));
        };
        if message.channel != Channel::FailedAssertion {
            return call(self, operands);
        }
        let fails = self.condition(&operands[1]).invert();
        let report = self.scope(|this| call(this, &operands[..1]));
        self.branch(&fails, report, Vec::new());
    }

    pub fn return_statement(&mut self, value: Option<&Expr>) {
        let Some(instance) = self.body.instance.clone() else { return drop(self.refuse("a `return` from the region")) };
        let ty = &self.unit[instance.0].signature.result;
        if ty.kind == TypeKind::Void {
            value.into_iter().for_each(|value| self.effect(value));
            return self.line("return;");
        }
        let value = match value {
            Some(value) => self.value(value),
            None => self.zero(ty),
        };
        let value = if ty.is_pointer() { self.pointer_for(&self.result_slot(&instance), value) } else { value };
        self.line(format!("return {};", value.bare()));
    }

    fn result_slot(&self, instance: &Instance) -> Slot {
        (Some(instance.clone()), Node::of(&self.unit[instance.0].signature))
    }

    fn print_function(&mut self, instance: &Instance, body: &Stmt) {
        let function = &self.unit[instance.0];
        let result = &function.signature.result;
        let name = self.names.global(&function.name);
        let (lines, parameters) = self.function_body(Some(instance.clone()), |this| {
            let parameters = std::iter::zip(&function.parameters, &instance.1);
            let parameters: Vec<String> = parameters.map(|(var, root)| this.function_parameter(var, *root)).collect();
            this.statements(&body.as_slice().iter().collect::<Vec<_>>());
            if result.kind != TypeKind::Void && !this.body.lines.last().is_some_and(|line| line.starts_with("return")) {
                this.return_statement(None);
            }
            parameters
        });
        let mut head = format!("fn {name}({})", parameters.join(", "));
        if self.facts.root_of(&self.result_slot(instance)).is_some() {
            head += " -> i32";
        } else if result.kind != TypeKind::Void {
            head += &format!(" -> {}", self.type_name(result));
        }
        self.functions.push(braced(&head, lines).join("\n"));
        self.instances.insert(instance.clone(), name);
    }

    fn function_parameter(&mut self, var: &Var, root: Option<Node>) -> String {
        let owner = Node::of(var);
        let is_copied = self.facts.needs(owner, Need::Writable) || self.facts.needs(owner, Need::Root);
        let name = self.names.local(&match root {
            _ if is_copied => format!("{}_in", var.name),
            Some(_) => format!("{}_at", var.name),
            None => var.name.clone(),
        });
        let (ty, repr) =
            if root.is_some() { ("i32".to_owned(), Repr::I32) } else { (self.type_name(&var.ty), repr_of(&var.ty)) };
        if is_copied {
            self.declare(var, Some(Value::new(&name, repr).rooted(root)));
        } else {
            if var.ty.is_pointer() {
                self.facts.settle(&(self.body.instance.clone(), owner), root);
            }
            self.body.variables.push((var.clone(), self.named_place(name.clone(), owner, &var.ty)));
        }
        format!("{name}: {ty}")
    }
}
