//! The machine's state at one point of the program: the objects that it follows, and the values that they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::copies::Copies;
use crate::analysis::Poly;
use crate::program::Var;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Memory {
    /// False where control cannot be. There are then no objects.
    pub is_reached: bool,
    objects: BTreeMap<ObjectId, Rc<Object>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectId {
    Variable(u32),
    Allocation(u32),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object {
    pub size: Option<Poly>,
    /// The integers and pointers that it is known to hold, by offset.
    pub cells: BTreeMap<i128, Value>,
    /// Code outside the unit filled it, so a pointer that is in no cell leads to an object not yet seen.
    pub is_foreign: bool,
    pub copies: Copies,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Unknown,
    /// A pointer that nothing has assigned.
    Unset,
    Integer(Poly),
    Pointer(Address),
    /// The cells of a struct or an array.
    Aggregate(Vec<(i128, Value)>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub object: ObjectId,
    /// In bytes.
    pub offset: Option<Poly>,
}

impl From<&Var> for ObjectId {
    fn from(var: &Var) -> ObjectId {
        ObjectId::Variable(var.id)
    }
}

impl Address {
    pub fn start_of(object: impl Into<ObjectId>) -> Address {
        Address { object: object.into(), offset: Some(0.into()) }
    }

    pub fn moved(self, bytes: Option<Poly>) -> Address {
        Address { offset: self.offset.zip(bytes).map(|(offset, bytes)| offset + bytes).filter(Poly::is_tame), ..self }
    }

    pub fn cell(&self) -> Option<i128> {
        self.offset.as_ref()?.as_constant()
    }
}

impl Value {
    pub fn integer(self) -> Option<Poly> {
        if let Value::Integer(value) = self { Some(value) } else { None }
    }

    pub fn address(self) -> Option<Address> {
        if let Value::Pointer(address) = self { Some(address) } else { None }
    }

    pub fn constant(&self) -> Option<i128> {
        if let Value::Integer(value) = self { value.as_constant() } else { None }
    }

    /// Allocations are taken to succeed.
    pub fn truth(&self) -> Option<bool> {
        if matches!(self, Value::Pointer(_)) { Some(true) } else { self.constant().map(|value| value != 0) }
    }

    /// Its cells, when it is stored at `offset`.
    pub fn into_cells(self, offset: i128) -> Vec<(i128, Value)> {
        match self {
            Value::Aggregate(cells) => cells.into_iter().map(|(inner, value)| (offset + inner, value)).collect(),
            value => vec![(offset, value)],
        }
    }

    pub fn targets(&self) -> Vec<ObjectId> {
        match self {
            Value::Pointer(address) => vec![address.object],
            Value::Aggregate(cells) => cells.iter().flat_map(|(_, value)| value.targets()).collect(),
            _ => Vec::new(),
        }
    }

    /// A value that is one of the two. Objects that it no longer names go to `lost`.
    pub fn join(&self, other: &Value, lost: &mut Vec<ObjectId>) -> Value {
        match (self, other) {
            _ if self == other => self.clone(),
            (Value::Pointer(a), Value::Pointer(b)) if a.object == b.object => Value::Pointer(a.clone().moved(None)),
            (Value::Pointer(address), Value::Unset) | (Value::Unset, Value::Pointer(address)) => {
                Value::Pointer(address.clone().moved(None))
            }
            _ => {
                lost.extend([self.targets(), other.targets()].concat());
                Value::Unknown
            }
        }
    }
}

impl From<Option<Poly>> for Value {
    fn from(value: Option<Poly>) -> Value {
        value.filter(Poly::is_tame).map_or(Value::Unknown, Value::Integer)
    }
}

impl Object {
    /// An object that the unit itself has just made.
    pub fn fresh(size: Option<Poly>) -> Object {
        Object { size, copies: Copies::absent(), ..Object::default() }
    }

    pub fn foreign(size: Option<Poly>) -> Object {
        Object { size, is_foreign: true, ..Object::default() }
    }

    pub fn targets(&self) -> Vec<ObjectId> {
        self.cells.values().flat_map(Value::targets).collect()
    }

    pub fn set(&mut self, offset: i128, value: Value) {
        match value {
            Value::Unknown if !self.is_foreign => self.cells.remove(&offset),
            value => self.cells.insert(offset, value),
        };
    }

    fn join_cells(&mut self, other: &Object, lost: &mut Vec<ObjectId>) {
        self.is_foreign &= other.is_foreign;
        let offsets: BTreeSet<i128> = self.cells.keys().chain(other.cells.keys()).copied().collect();
        for offset in offsets {
            let [own, others] = [&*self, other].map(|object| object.cells.get(&offset).unwrap_or(&Value::Unknown));
            self.set(offset, own.join(others, lost));
        }
    }
}

impl Memory {
    pub fn reached() -> Memory {
        Memory { is_reached: true, objects: BTreeMap::new() }
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(&id).map(|object| &**object)
    }

    pub fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.objects.get_mut(&id).map(Rc::make_mut)
    }

    pub fn select(&self, test: impl Fn(&Object) -> bool) -> Vec<ObjectId> {
        self.objects.iter().filter(|(_, object)| test(object)).map(|(&id, _)| id).collect()
    }

    pub fn create(&mut self, id: ObjectId, object: Object) {
        if self.is_reached {
            self.objects.insert(id, Rc::new(object));
        }
    }

    pub fn destroy(&mut self, id: ObjectId) {
        self.objects.remove(&id);
    }

    /// Stops following these objects, and all that they lead to.
    pub fn lose(&mut self, mut ids: Vec<ObjectId>) {
        while let Some(id) = ids.pop() {
            ids.extend(self.objects.remove(&id).iter().flat_map(|object| object.targets()));
        }
    }

    /// Forgets the values in an object.
    pub fn clobber(&mut self, id: ObjectId) {
        let Some(object) = self.get_mut(id) else { return };
        let targets = object.targets();
        (object.cells, object.is_foreign) = (BTreeMap::new(), false);
        self.lose(targets);
    }

    /// Keeps what holds in both states.
    pub fn join(&mut self, other: &Memory) {
        if !self.is_reached {
            self.clone_from(other);
        } else if other.is_reached {
            let (own, others) = (self.unmatched_in(other), other.unmatched_in(self));
            // Whatever held a pointer to an allocation of one path may still use it to reach others.
            let allocations = own.iter().chain(&others).filter(|(id, _)| matches!(id, ObjectId::Allocation(_)));
            let lost = allocations.flat_map(|(_, object)| object.targets()).collect();
            own.into_iter().for_each(|(id, _)| self.destroy(id));
            self.merge(other, lost, Copies::join);
        }
    }

    /// Keeps the values that hold in both states, and all that this one knows of the copies.
    pub fn join_values(&mut self, other: &Memory) {
        self.merge(other, Vec::new(), |_, _| {});
    }

    fn unmatched_in(&self, other: &Memory) -> Vec<(ObjectId, Rc<Object>)> {
        let (mut twin_of, objects) = (other.finder(), self.objects.iter());
        objects.filter(|&(&id, _)| twin_of(id).is_none()).map(|(&id, object)| (id, object.clone())).collect()
    }

    /// Looks up rising ids, in one pass over the objects.
    fn finder<'m>(&'m self) -> impl FnMut(ObjectId) -> Option<&'m Rc<Object>> {
        let mut rest = self.objects.iter().peekable();
        move |wanted| {
            while rest.next_if(|&(&id, _)| id < wanted).is_some() {}
            rest.next_if(|&(&id, _)| id == wanted).map(|(_, object)| object)
        }
    }

    fn merge(&mut self, other: &Memory, mut lost: Vec<ObjectId>, join_copies: impl Fn(&mut Copies, &Copies)) {
        let mut twin_of = other.finder();
        for (&id, object) in &mut self.objects {
            if let Some(twin) = twin_of(id).filter(|&twin| twin != object) {
                let object = Rc::make_mut(object);
                object.size.take_if(|size| Some(&*size) != twin.size.as_ref());
                object.join_cells(twin, &mut lost);
                join_copies(&mut object.copies, &twin.copies);
            }
        }
        self.lose(lost);
    }
}
