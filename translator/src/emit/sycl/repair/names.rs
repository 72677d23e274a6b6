//! New names for those that C++, or a header that the port includes, has taken.

use std::collections::{BTreeSet, HashMap};

use crate::emit::c::{Hooks, Namer};
use crate::program::{Math, Unit};

const KEYWORDS: &str = "and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast \
    consteval constexpr constinit decltype delete dynamic_cast explicit export friend mutable namespace new noexcept \
    not not_eq operator or or_eq private protected public reinterpret_cast requires static_cast template this throw \
    try typeid typename using virtual xor xor_eq";

/// These are free in a function, or C's own headers declare them with their meaning in C++.
const TAKEN_AT_FILE_SCOPE: &str = "acc std sycl bool true false nullptr wchar_t char8_t char16_t char32_t \
    alignas alignof static_assert thread_local";

/// What the C library declares, beside [`Math`], in the headers that `<sycl/sycl.hpp>` includes.
const LIBRARY: &str = "abort access aligned_alloc alarm atexit atof atoi atol basename bcopy bsearch bzero calloc clock \
    close div drand48 drem dup exit fclose feof fflush fgetc fgets finite fopen fprintf fputc fputs fread free fscanf \
    fseek ftell fwrite gamma getc getchar getenv getline index isalnum isalpha isdigit isspace j0 j1 jn labs link \
    llabs malloc memcmp memcpy memmove memset nan nice pause perror pipe printf putc putchar puts qsort raise rand \
    random read realloc remove rename rewind rindex scanf select signal significand sincos sleep snprintf sprintf \
    srand srand48 srandom sscanf strcat strchr strcmp strcpy strdup strlen strncmp strncpy strstr strtod strtok \
    strtol sync system time tolower toupper write y0 y1 yn";

#[derive(Debug, Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    /// What the port calls a variable, function, member, label, tag or typedef.
    pub fn spell<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }

    pub(super) fn new(unit: &Unit, namer: &mut Namer) -> Self {
        let file_scope = &unit.syntax.file_scope_names;
        let mut taken: BTreeSet<&str> = KEYWORDS.split(' ').filter(|keyword| !namer.is_free(keyword)).collect();
        taken.extend(TAKEN_AT_FILE_SCOPE.split(' ').filter(|&name| file_scope.contains(name)));
        // A mere prototype means the library's own function, and a member's name may be the library's too.
        let is_own = |name: &str| {
            let is_elsewhere = unit.functions.iter().any(|function| function.name == name && function.body.is_none());
            let is_member = unit.records.iter().flat_map(|record| &record.fields).any(|field| field.name == name);
            !is_elsewhere && !is_member
        };
        taken.extend(file_scope.iter().map(String::as_str).filter(|name| is_in_library(name) && is_own(name)));
        Names(taken.into_iter().map(|name| (name.to_owned(), namer.fresh(&format!("{name}_")))).collect())
    }

    pub(super) fn renamed(&self, name: &[u8]) -> Option<&str> {
        self.0.get(str::from_utf8(name).ok()?).map(String::as_str)
    }
}

impl Hooks for Names {
    fn identifier(&self, name: &str) -> String {
        self.spell(name).to_owned()
    }
}

/// True if the port's own headers declare a function of that name.
pub(super) fn is_in_library(name: &str) -> bool {
    let is_math = |name| Math::ALL.iter().any(|function| function.name() == name);
    LIBRARY.split(' ').any(|known| known == name) || is_math(name) || name.strip_suffix(['f', 'l']).is_some_and(is_math)
}
