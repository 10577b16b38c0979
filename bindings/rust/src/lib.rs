//! Marks for the weft profiler. Unless the program runs under `weft record`, a mark costs one
//! branch and its arguments are not evaluated.
//!
//! ```
//! let zone = weft::zone!("load");
//! zone.text("level.json");
//! weft::counter!("meshes", 3);
//! ```
#![warn(missing_docs)]

#[cfg_attr(any(feature = "disable", not(feature = "tracing")), allow(dead_code))]
mod ffi;
#[cfg(feature = "tracing")]
mod layer;

pub use ffi::is_recording;
#[cfg(feature = "tracing")]
pub use layer::WeftLayer;

use ffi::{record_text, Site, Text};
use std::{fmt::Display, marker::PhantomData};

/// Begins a [`Zone`]. The name is a literal; a colour `0xRRGGBB` may follow.
#[macro_export]
macro_rules! zone {
    ($name:expr) => {
        $crate::zone!($name, 0)
    };
    ($name:expr, $rgb:expr) => {
        $crate::internal::begin($crate::site!($name, $rgb))
    };
}

/// Ends one frame of that name and starts the next.
#[macro_export]
macro_rules! frame {
    ($name:expr) => {
        if $crate::is_recording() {
            $crate::internal::frame($crate::site!($name, 0))
        }
    };
}

/// Records a number, as an `f64`.
#[macro_export]
macro_rules! counter {
    ($name:expr, $value:expr) => {
        if $crate::is_recording() {
            $crate::internal::counter($crate::site!($name, 0), $value as f64)
        }
    };
}

/// Records a line of text, given as to `format!`.
#[macro_export]
macro_rules! message {
    ($($format:tt)+) => {
        if $crate::is_recording() {
            $crate::internal::message(&::std::format!($($format)+))
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! site {
    ($name:expr, $rgb:expr) => {{
        static SITE: $crate::internal::Site = $crate::internal::Site::new(
            [
                concat!($name, "\0"),
                concat!(file!(), "\0"),
                concat!(module_path!(), "\0"),
            ],
            line!(),
            $rgb,
        );
        &SITE
    }};
}

/// Lasts until it is dropped. It stays on its thread, and must not be held across an `.await`.
///
/// The methods need it to be the innermost open zone.
#[must_use = "the zone ends when this is dropped: bind it, as in `let _zone = ...`"]
pub struct Zone {
    site: Option<&'static Site>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Zone {
    /// Adds a line of text. `format_args!` is formatted only while recording.
    #[inline]
    pub fn text(&self, text: impl Display) {
        if self.site.is_some() {
            record_text(Text::OfZone, &text.to_string());
        }
    }

    /// Gives it a name that is known only at run time.
    #[inline]
    pub fn rename(&self, name: impl Display) {
        if self.site.is_some() {
            record_text(Text::ZoneName, &name.to_string());
        }
    }

    /// Sets its value.
    #[inline]
    pub fn value(&self, value: i64) {
        if self.site.is_some() {
            unsafe { ffi::weft_zone_value(value) }
        }
    }

    /// Gives it the call stack.
    #[inline(always)]
    pub fn stack(&self) {
        if self.site.is_some() {
            unsafe { ffi::weft_zone_stack() }
        }
    }
}

impl Drop for Zone {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(site) = self.site {
            unsafe { ffi::weft_end_scope(site) }
        }
    }
}

#[doc(hidden)]
pub mod internal {
    use super::{ffi, is_recording, record_text, PhantomData, Text, Zone};
    pub use ffi::Site;

    #[inline(always)]
    pub fn begin(site: &'static Site) -> Zone {
        let is_recorded = is_recording();
        if is_recorded {
            unsafe { ffi::weft_begin(site) }
        }
        Zone {
            site: is_recorded.then_some(site),
            stays_on_its_thread: PhantomData,
        }
    }

    pub fn frame(site: &Site) {
        unsafe { ffi::weft_frame(site) }
    }

    pub fn counter(site: &Site, value: f64) {
        unsafe { ffi::weft_counter(site, value) }
    }

    pub fn message(text: &str) {
        record_text(Text::Message, text)
    }
}
