//! The functions of weft.h.
use std::os::raw::{c_char, c_int};
use std::sync::atomic::AtomicU64;

/// `struct weft_site`: a place in the source.
#[repr(C)]
pub struct Site {
    cache: AtomicU64,
    name: *const u8,
    file: *const u8,
    function: *const u8,
    line: u32,
    color: u32,
}

// The texts never change, and the runtime's access to the cache is atomic.
unsafe impl Sync for Site {}
unsafe impl Send for Site {}

impl Site {
    /// Each text must end with NUL.
    pub const fn new(texts: [&'static str; 3], line: u32, color: u32) -> Site {
        const fn terminated(text: &str) -> *const u8 {
            assert!(text.as_bytes()[text.len() - 1] == 0);
            text.as_ptr()
        }
        Site {
            cache: AtomicU64::new(0),
            name: terminated(texts[0]),
            file: terminated(texts[1]),
            function: terminated(texts[2]),
            line,
            color,
        }
    }
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        #[cfg(not(feature = "disable"))]
        #[link(name = "weft", kind = "static")]
        extern "C" {
            $(pub fn $name($($argument: $type),*);)*
        }
        $(#[cfg(feature = "disable")] pub unsafe fn $name($(_: $type),*) {})*
    };
}

functions! {
    fn weft_begin(site: &Site);
    fn weft_end_scope(site: &Site);
    fn weft_zone_value(value: i64);
    fn weft_zone_stack();
    fn weft_frame(site: &Site);
    fn weft_counter(site: &Site, value: f64);
    fn weft_span_begin(site: &Site, id: u64, nanoseconds_ago: u64);
    fn weft_span_end(site: &Site, id: u64);
}

#[cfg(not(feature = "disable"))]
extern "C" {
    static weft_active: std::sync::atomic::AtomicI32;
    fn weft_zone_text(format: *const c_char, ...);
    fn weft_zone_name(format: *const c_char, ...);
    fn weft_message(format: *const c_char, ...);
    fn weft_span_text(site: &Site, id: u64, format: *const c_char, ...);
}

/// True while events are recorded: a guard for work that only serves the trace.
#[inline(always)]
pub fn is_recording() -> bool {
    #[cfg(not(feature = "disable"))]
    return unsafe { weft_active.load(std::sync::atomic::Ordering::Relaxed) != 0 };
    #[cfg(feature = "disable")]
    false
}

/// What a text belongs to.
pub enum Text<'a> {
    OfZone,
    ZoneName,
    Message,
    OfSpan(&'a Site, u64),
}

#[cfg_attr(feature = "disable", allow(unused_variables))]
pub fn record_text(kind: Text, text: &str) {
    let format: *const c_char = "%.*s\0".as_ptr().cast();
    let length = c_int::try_from(text.len()).unwrap_or(c_int::MAX);
    // An empty string's address may be one that cannot be read.
    let bytes = if text.is_empty() { "\0" } else { text }.as_ptr();
    #[cfg(not(feature = "disable"))]
    unsafe {
        match kind {
            Text::OfZone => weft_zone_text(format, length, bytes),
            Text::ZoneName => weft_zone_name(format, length, bytes),
            Text::Message => weft_message(format, length, bytes),
            Text::OfSpan(site, id) => weft_span_text(site, id, format, length, bytes),
        }
    }
}
