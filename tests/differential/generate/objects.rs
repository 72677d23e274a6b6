//! A function's variables and arrays, and the caller that fills them and takes their digest.

use std::fmt;

use super::loops::{Access, View};
use super::regions::Data;
use super::{Generator, SHORT_AXIS, block, mentions};

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Bool,
    SignedByte,
    Byte,
    Short,
    Int,
    Unsigned,
    Long,
    Size,
    Float,
    Double,
}

#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub number: Number,
    /// Slowest first. A scalar has none.
    pub axes: Vec<usize>,
    pub storage: Storage,
    /// Nothing writes it, so its values stay as small as they start.
    pub is_input: bool,
}

#[derive(Clone, PartialEq)]
pub enum Storage {
    /// A variable of the function.
    Variable,
    /// A member of a struct variable of the function.
    Member,
    /// A variable whose value does not outlast its block in the region.
    Temporary,
    /// `a[i * n + j]`
    Flat,
    /// `a[i][j]`, of a parameter.
    Rows,
    /// `a[i][j]`, at file scope.
    Global,
    /// `a[i * n + j].x`
    Records,
    /// `a->x[i * n + j]`
    Behind,
    /// Like `Flat`, but it points this far into another array.
    Alias { of: String, offset: usize },
}

/// The elements past an array's end, which its aliases reach.
const SPARE: usize = 2;

impl Generator<'_> {
    pub fn any_number(&mut self) -> Number {
        use Number::*;
        self.pick(&[Bool, SignedByte, Byte, Short, Int, Int, Int, Int, Unsigned, Long, Float, Float, Double, Double])
    }

    pub fn make_objects(&mut self) {
        for is_input in [true, true, true, false, false, false, false] {
            let mut axes = vec![0, 1, 2, SHORT_AXIS];
            if self.chance(40) {
                self.rng.shuffle(&mut axes);
            }
            axes.truncate(self.pick(&[1, 1, 2, 2, 3]));
            while self.volume(&axes) > 300_000 {
                axes.pop();
            }
            let number = self.any_number();
            self.array(number, &axes, is_input);
        }
        for storage in [Storage::Variable, Storage::Variable, Storage::Member] {
            let (name, number) = (self.fresh("s"), self.any_number());
            self.add(Object { name, number, axes: Vec::new(), storage, is_input: false });
        }
    }

    /// Adds an array, which may bring an alias with it.
    pub fn array(&mut self, number: Number, axes: &[usize], is_input: bool) -> Object {
        let storage = match self.rng.u32(..10) {
            0..3 if self.has_constant_sizes => Storage::Global,
            3 | 4 if axes.len() > 1 => Storage::Rows,
            5 => Storage::Records,
            6 if self.data != Data::Inferred => Storage::Behind,
            _ => Storage::Flat,
        };
        let mut name = self.fresh(if is_input { "in" } else { "out" });
        if storage == Storage::Global {
            name = format!("{name}_{}", self.label);
        }
        let object = Object { name, number, axes: axes.to_vec(), storage, is_input };
        if self.has_aliases && !is_input && object.storage == Storage::Flat {
            let storage = Storage::Alias { of: object.name.clone(), offset: self.rng.usize(..=SPARE) };
            let name = self.fresh("alias");
            self.add(Object { name, storage, ..object.clone() });
        }
        self.add(object.clone());
        object
    }

    pub fn volume(&self, axes: &[usize]) -> usize {
        axes.iter().map(|&axis| self.axes[axis].length).product()
    }

    /// The element with a subscript for each of the object's axes.
    pub fn element(&self, object: &Object, subscripts: &[String]) -> String {
        let name = &object.name;
        let flat = || {
            let mut steps = subscripts.iter().zip(&object.axes);
            let first = steps.next().map(|(subscript, _)| subscript.clone()).unwrap_or_default();
            steps.fold(first, |outer, (subscript, &axis)| {
                let outer = if outer.contains(' ') { format!("({outer})") } else { outer };
                format!("{outer} * {} + {subscript}", self.axes[axis].extent)
            })
        };
        match object.storage {
            Storage::Member => format!("{name}.x"),
            Storage::Flat | Storage::Alias { .. } => format!("{name}[{}]", flat()),
            Storage::Records => format!("{name}[{}].x", flat()),
            Storage::Behind => format!("{name}->x[{}]", flat()),
            _ => subscripts.iter().fold(name.clone(), |place, subscript| format!("{place}[{subscript}]")),
        }
    }

    /// The whole array, as a clause names it.
    pub fn section(&self, object: &Object) -> String {
        let name = &object.name;
        let extents: Vec<_> = object.axes.iter().map(|&axis| self.axes[axis].extent.as_str()).collect();
        match object.storage {
            Storage::Flat | Storage::Alias { .. } | Storage::Records => format!("{name}[0:{}]", extents.join(" * ")),
            Storage::Behind => format!("{name}->x[0:{}]", extents.join(" * ")),
            Storage::Rows => extents.iter().fold(name.clone(), |section, extent| format!("{section}[0:{extent}]")),
            _ => name.clone(),
        }
    }

    /// The function around a body, and its caller.
    pub fn with_caller(&mut self, body: &str) -> String {
        let (mut outside, mut inside, mut results) = (String::new(), String::new(), String::new());
        let (mut setup, mut enter, mut exit, mut digest) = (String::new(), String::new(), String::new(), String::new());
        let mut parameters = vec![("int step".to_owned(), self.rng.usize(1..4).to_string())];
        for axis in &self.axes[..SHORT_AXIS] {
            let some = [0, 1, axis.length / 2, axis.length - 1][self.rng.usize(..4)];
            parameters.push((format!("int n{}", axis.counter), axis.length.to_string()));
            parameters.push((format!("int m{}", axis.counter), some.to_string()));
        }
        parameters.retain(|(parameter, _)| parameter.starts_with("int n") || mentions(body, &parameter[4..]));

        for (salt, object) in self.objects.iter().enumerate().filter(|(_, object)| self.is_used(object, body)) {
            let Object { name, number, .. } = object;
            let (count, tag) = (self.volume(&object.axes), format!("struct {name}_{}", self.label));
            let (low, high) = number.starting_range();
            let constant = if object.is_input && salt % 2 == 0 { "const " } else { "" };
            let rows = |skip| -> String {
                object.axes[skip..].iter().map(|&axis| format!("[{}]", self.axes[axis].extent)).collect()
            };
            let allocated = |element: &str| format!("{element} *{name} = calloc({}, sizeof *{name});\n", count + SPARE);
            let (mut element, mut section) = (format!("{name}[at]"), format!("{name}[0:{}]", count + SPARE));
            match &object.storage {
                Storage::Variable | Storage::Temporary | Storage::Member => {
                    inside += &match object.storage {
                        Storage::Member => format!("struct {{ char tag; {number} x; }} {name} = {{1, 1}};\n"),
                        _ => format!("{number} {name} = {};\n", salt % 3),
                    };
                    results += &format!("NOTE({});\n", self.element(object, &[]));
                    continue;
                }
                Storage::Alias { of, offset } => {
                    parameters.push((format!("{number} *{name}"), format!("{of} + {offset}")));
                    continue;
                }
                Storage::Global => {
                    outside += &format!("static {number} {name}{};\n", rows(0));
                    (element, section) = (format!("(({number} *){name})[at]"), name.clone());
                }
                Storage::Flat => {
                    let restrict = if !self.has_aliases && salt % 3 == 0 { "restrict " } else { "" };
                    parameters.push((format!("{constant}{number} *{restrict}{name}"), name.clone()));
                    setup += &allocated(&number.to_string());
                }
                Storage::Rows => {
                    parameters.push((format!("{number} (*{name}){}", rows(1)), format!("(void *){name}")));
                    setup += &allocated(&number.to_string());
                }
                Storage::Records => {
                    outside += &format!("{tag} {{ short tag; {number} x; }};\n");
                    parameters.push((format!("{constant}{tag} *{name}"), name.clone()));
                    setup += &allocated(&tag);
                    element += ".x";
                }
                Storage::Behind => {
                    outside += &format!("{tag} {{ int tag; {number} *x; }};\n");
                    parameters.push((format!("{tag} *{name}"), format!("&{name}_holder")));
                    setup += &format!("{}{tag} {name}_holder = {{0, {name}}};\n", allocated(&number.to_string()));
                    enter += &format!("#pragma acc enter data copyin({name}_holder)\n");
                    section = format!("{name}_holder.x[0:{count}]");
                }
            }
            setup += &format!("EACH({count}) {element} = noise(at, {salt}, {low}, {});\n", high - low + 1);
            enter += &format!("#pragma acc enter data copyin({section})\n");
            exit += &format!("#pragma acc exit data copyout({section})\n");
            if object.storage == Storage::Behind {
                exit += &format!("#pragma acc exit data delete({name}_holder)\n");
            }
            digest += &format!("EACH({count}) NOTE({element});\n");
            if object.storage != Storage::Global {
                digest += &format!("free({name});\n");
            }
        }
        if self.data != Data::InCaller && !self.recipe.is_always_mapped {
            (enter, exit) = Default::default();
        }
        inside.extend(self.hoisted.iter().map(|declaration| format!("{declaration};\n")));
        let (parameters, arguments): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let (label, seed) = (self.label, self.recipe.seed);
        let work = block(&format!("void work_{label}({})", parameters.join(", ")), &(inside + body + &results));
        let call = format!("{setup}{enter}work_{label}({});\n{exit}{digest}", arguments.join(", "));
        format!("// Seed {seed}\n{outside}{work}{}", block(&format!("static void run_{label}(void)"), &call))
    }

    fn is_used(&self, object: &Object, body: &str) -> bool {
        let is_its_alias = |other: &Object| matches!(&other.storage, Storage::Alias { of, .. } if *of == object.name);
        mentions(body, &object.name)
            || self.objects.iter().any(|other| is_its_alias(other) && self.is_used(other, body))
    }

    fn add(&mut self, object: Object) {
        let access = if object.is_input { Access::Read } else { Access::Any };
        self.scope.views.push(View::new(object.clone(), access));
        self.objects.push(object);
    }
}

impl Number {
    pub fn is_real(self) -> bool {
        matches!(self, Number::Float | Number::Double)
    }

    /// Whether it stays unsigned in arithmetic.
    pub fn is_unsigned(self) -> bool {
        matches!(self, Number::Unsigned | Number::Size)
    }

    pub fn is_narrow(self) -> bool {
        matches!(self, Number::Bool | Number::SignedByte | Number::Byte | Number::Short)
    }

    pub fn starting_range(self) -> (i64, i64) {
        match self {
            Number::Bool => (0, 1),
            Number::Byte => (0, 255),
            Number::Unsigned | Number::Size => (0, 7),
            _ => (-5, 7),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Number::Bool => "_Bool",
            Number::SignedByte => "signed char",
            Number::Byte => "unsigned char",
            Number::Short => "short",
            Number::Int => "int",
            Number::Unsigned => "unsigned",
            Number::Long => "long",
            Number::Size => "size_t",
            Number::Float => "float",
            Number::Double => "double",
        })
    }
}
