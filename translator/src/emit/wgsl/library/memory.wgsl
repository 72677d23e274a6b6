// Memory by address. Device memory is an array of pages, with a view for each kind of access. The private variables
// that have addresses are in `frame`, which only the functions that end in `anywhere` can reach.

struct Page_T { at: array<T> }

struct AtomicPage_T { at: array<atomic<T>> }

@group(2) @binding(0) var<storage, read_write> pages_u32: binding_array<Page_u32>;

@group(2) @binding(1) var<storage, read_write> pages_u64: binding_array<Page_u64>;

@group(2) @binding(2) var<storage, read_write> atomic_pages_u32: binding_array<AtomicPage_u32>;

@group(2) @binding(3) var<storage, read_write> atomic_pages_u64: binding_array<AtomicPage_u64>;

fn page_of(address: u64) -> u32 {
    return u32(address >> 27) & 0xffff;
}

fn index_u32(address: u64) -> u32 {
    return (u32(address) & 0x7ffffff) >> 2;
}

fn index_u64(address: u64) -> u32 {
    return (u32(address) & 0x7ffffff) >> 3;
}

fn load_T(address: u64) -> T {
    return pages_T[page_of(address)].at[index_T(address)];
}

fn store_T(address: u64, value: T) {
    pages_T[page_of(address)].at[index_T(address)] = value;
}

// Other work-items may be storing to the rest of the word.
fn store_part(address: u64, mask: u32, bits: u32) {
    atomicAnd(&atomic_pages_u32[page_of(address)].at[index_u32(address)], ~mask | bits);
    atomicOr(&atomic_pages_u32[page_of(address)].at[index_u32(address)], bits);
}

fn is_in_frame(address: u64) -> bool {
    return (address >> 62) == 0;
}

fn load_u32_anywhere(address: u64) -> u32 {
    if is_in_frame(address) {
        return frame[u32(address) >> 2];
    }
    return load_u32(address);
}

fn load_u64_anywhere(address: u64) -> u64 {
    if is_in_frame(address) {
        return join_words(frame[u32(address) >> 2], frame[(u32(address) >> 2) + 1]);
    }
    return load_u64(address);
}

fn store_u32_anywhere(address: u64, value: u32) {
    if is_in_frame(address) {
        frame[u32(address) >> 2] = value;
    } else {
        store_u32(address, value);
    }
}

fn store_u64_anywhere(address: u64, value: u64) {
    if is_in_frame(address) {
        frame[u32(address) >> 2] = u32(value);
        frame[(u32(address) >> 2) + 1] = u32(value >> 32);
    } else {
        store_u64(address, value);
    }
}

fn store_part_anywhere(address: u64, mask: u32, bits: u32) {
    if is_in_frame(address) {
        frame[u32(address) >> 2] = (frame[u32(address) >> 2] & ~mask) | bits;
    } else {
        store_part(address, mask, bits);
    }
}

// A `long double` of x86-64 has a significand of 64 bits, and then a sign and an exponent of 15.
fn from_extended(significand: u64, top: u32) -> f64 {
    let exponent = i32(top & 0x7fff);
    var magnitude = ldexp_f64(f64(significand), exponent - 16383 - 63);
    if exponent == 0x7fff && (significand << 1) != 0 {
        magnitude = nan_f64();
    }
    return select(magnitude, -magnitude, (top & 0x8000) != 0);
}

fn to_extended(x: f64) -> vec2<u64> {
    let sign_bit = (bitcast<u64>(x) >> 63) << 15;
    if x == 0.0 {
        return vec2(0lu, sign_bit);
    }
    let significand = (bitcast<u64>(frexp_f64(x)) << 11) | (1lu << 63);
    let exponent = select(0x7fff, frexp_second_f64(x) + 16382, isfinite_f64(x));
    return vec2(significand, sign_bit | u64(exponent));
}

// The word that starts `shift` bits into a pair, for a shift below 32.
fn funnel(low: u32, high: u32, shift: u32) -> u32 {
    return u32(((u64(high) << 32) | u64(low)) >> shift);
}
