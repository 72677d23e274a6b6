//! The macros that the preprocessor computes.

use bstr::ByteSlice;

use super::TokenKind;
use super::definition::{Definition, Parameters};
use super::expand::Call;
use super::state::{Item, Preprocessor, Result};
use super::token::{Token, string_literal};

#[derive(Clone, Copy)]
pub enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    /// A string. Dates and times are unknown, as GCC puts it, so that a translation can be repeated.
    Fixed(&'static str),
    Pragma,
    HasInclude {
        is_next: bool,
    },
    /// An operator that tests a name.
    Query(fn(&[u8]) -> bool),
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__DATE__", Builtin::Fixed("??? ?? ????")),
    ("__TIME__", Builtin::Fixed("??:??:??")),
    ("__TIMESTAMP__", Builtin::Fixed("??? ??? ?? ??:??:?? ????")),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude { is_next: false }),
    ("__has_include_next", Builtin::HasInclude { is_next: true }),
    ("__has_attribute", Builtin::Query(is_attribute)),
    ("__has_cpp_attribute", Builtin::Query(is_attribute)),
    // The parser does not read `[[attributes]]`.
    ("__has_c_attribute", Builtin::Query(|_| false)),
    ("__has_builtin", Builtin::Query(is_builtin_function)),
];

/// What Clang's own headers use without asking whether it is there.
const CLANG_BUILTINS: &[(&str, Builtin)] = &[
    ("__has_feature", Builtin::Query(|_| false)),
    ("__has_extension", Builtin::Query(|_| false)),
    ("__has_warning", Builtin::Query(|_| false)),
    ("__has_declspec_attribute", Builtin::Query(|_| false)),
    ("__building_module", Builtin::Query(|_| false)),
    ("__is_identifier", Builtin::Query(|_| true)),
];

/// GCC's attributes that do not depend on the target.
const ATTRIBUTES: &str = "access alias aligned alloc_align alloc_size always_inline artificial assume_aligned cleanup \
    cold common const constructor copy deprecated designated_init destructor error externally_visible fallthrough \
    flatten format format_arg gnu_inline hot ifunc leaf malloc may_alias mode no_icf no_instrument_function \
    no_reorder no_sanitize no_sanitize_address no_sanitize_thread no_sanitize_undefined no_split_stack \
    no_stack_protector noclone nocommon noinit noinline noipa nonnull nonstring noplt noreturn nothrow optimize packed \
    pure retain returns_nonnull returns_twice section sentinel simd symver target target_clones tls_model \
    transparent_union unavailable unused used vector_size visibility warn_unused_result warning weak weakref";

/// GCC's built-in functions that programs ask about, without `__builtin_`.
const BUILTIN_FUNCTIONS: &str = "add_overflow alloca assume_aligned bswap16 bswap32 bswap64 choose_expr clz clzl clzll \
    constant_p ctz ctzl ctzll dynamic_object_size expect expect_with_probability fclose ffs ffsl ffsll fpclassify \
    frame_address huge_val huge_valf inf inff isfinite isinf isinf_sign isnan isnormal memcmp memcpy memmove memset \
    mul_overflow nan nanf object_size offsetof parity parityl parityll popcount popcountl popcountll prefetch \
    return_address signbit strlen sub_overflow trap types_compatible_p unreachable va_arg_pack va_copy va_end va_start";

impl Preprocessor<'_> {
    pub fn define_builtins(&mut self) {
        let clang = self.intern("__clang__");
        let extra = if self.macros.is_defined(clang) { CLANG_BUILTINS } else { &[] };
        for &(name, builtin) in BUILTINS.iter().chain(extra) {
            let name = self.intern(name);
            self.macros.set(name, Some(Definition::Builtin(builtin)));
        }
    }

    /// False if the name stays as it is.
    pub fn expand_builtin(&mut self, name: Token, builtin: Builtin) -> Result<bool> {
        let string = |text: &[u8]| (TokenKind::String, string_literal(text));
        let number = |value: usize| (TokenKind::Number, value.to_string().into_bytes());
        let path = &self.file.source.path;
        let (kind, text) = match (builtin, self.file.presumed_name) {
            (Builtin::File, Some(presumed)) => (TokenKind::String, self.output.symbols.text(presumed).to_vec()),
            (Builtin::File, None) => string(path.as_os_str().as_encoded_bytes()),
            (Builtin::FileName, _) => string(path.file_name().unwrap_or_default().as_encoded_bytes()),
            (Builtin::BaseFile, _) => string(self.output.files[0].path.as_os_str().as_encoded_bytes()),
            (Builtin::Line, _) => number(self.line_of(name)),
            (Builtin::Counter, _) => {
                self.counter += 1;
                number(self.counter as usize - 1)
            }
            (Builtin::IncludeLevel, _) => number(self.includers.len()),
            (Builtin::Fixed(text), _) => string(text.as_bytes()),
            // In an argument `_Pragma` waits for the rescan, since the argument may yet be stringized.
            (Builtin::Pragma, _) if self.isolation_depth > 0 => return Ok(false),
            (Builtin::HasInclude { .. }, _) => return Ok(false),
            (Builtin::Pragma | Builtin::Query(_), _) => return self.expand_operator(name, builtin),
        };
        let token = name.remade(kind, self.intern(text));
        self.push_expansion(&Call::without_arguments(name), None, vec![Item::Token(token)])?;
        Ok(true)
    }

    fn expand_operator(&mut self, name: Token, builtin: Builtin) -> Result<bool> {
        let Some(call) = self.read_call(name, Parameters { count: 1, is_variadic: false })? else { return Ok(false) };
        let operand: Vec<Token> = self.expand_items(&call.arguments[0])?.iter().filter_map(Item::token).collect();
        let items = if let Builtin::Query(test) = builtin {
            let holds = operand.last().is_some_and(|&word| test(self.text(word)));
            vec![Item::Token(name.remade(TokenKind::Number, self.intern(if holds { "1" } else { "0" })))]
        } else {
            let items = self.pragma_operator(&call, &operand);
            self.recover(items)?.unwrap_or_default()
        };
        self.push_expansion(&call, None, items)?;
        Ok(true)
    }

    fn line_of(&mut self, token: Token) -> usize {
        let bytes = &self.file.source.bytes;
        let offset = (self.place(token).start as usize).min(bytes.len());
        let (known, line) = self.file.known_line;
        let between = bytes[known.min(offset)..known.max(offset)].find_iter("\n").count();
        let line = if known <= offset { line + between } else { line.saturating_sub(between) };
        self.file.known_line = (offset, line);
        line
    }
}

fn is_attribute(name: &[u8]) -> bool {
    let bare = name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__")).unwrap_or(name);
    ATTRIBUTES.split(' ').any(|attribute| attribute.as_bytes() == bare)
}

fn is_builtin_function(name: &[u8]) -> bool {
    let is_listed = |bare| BUILTIN_FUNCTIONS.split(' ').any(|function| function.as_bytes() == bare);
    name.strip_prefix(b"__builtin_").is_some_and(is_listed)
        || name.starts_with(b"__atomic_")
        || name.starts_with(b"__sync_")
}
