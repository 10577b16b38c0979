use crate::ffi::{self, is_recording, record_text, Site, Text};
use std::collections::HashMap;
use std::fmt::{Debug, Write};
use std::sync::{PoisonError, RwLock};
use std::time::Instant;
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{callsite::Identifier, Event, Metadata, Subscriber};
use tracing_subscriber::{layer::Context, registry::LookupSpan, Layer};

/// Records the spans of `tracing` as zones, their fields as text, and its events as messages.
///
/// A span is a zone each time that it is entered. One that is entered more than once, as that of
/// an `async fn` is, is also an asynchronous span from its first entry until it is closed.
#[derive(Default)]
pub struct WeftLayer {
    sites: RwLock<HashMap<Identifier, &'static Site>>,
}

struct State {
    site: &'static Site,
    fields: String,
    /// How much of `fields` the latest zone has.
    in_zone: usize,
    /// How much the asynchronous span has, once there is one.
    in_span: Option<usize>,
    first_entry: Option<Instant>,
}

/// Writes each field after the separator.
struct Fields {
    text: String,
    separator: char,
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        // A value that fails to format keeps what it has written.
        let _ = match field.name() {
            "message" => write!(self.text, "{}{:?}", self.separator, value),
            name => write!(self.text, "{}{}={:?}", self.separator, name, value),
        };
    }
}

/// A value's `Debug` may use `tracing` itself, so no lock may be held around this.
fn format_fields(separator: char, record: impl FnOnce(&mut Fields)) -> String {
    let text = String::new();
    let mut fields = Fields { text, separator };
    record(&mut fields);
    fields.text
}

fn record_lines(kind: Text, lines: &str) {
    if let Some(lines) = lines.strip_prefix('\n') {
        record_text(kind, lines);
    }
}

fn with_state<S>(context: &Context<S>, id: &Id, action: impl FnOnce(&mut State))
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    if let Some(span) = is_recording().then(|| context.span(id)).flatten() {
        if let Some(state) = span.extensions_mut().get_mut() {
            action(state);
        }
    }
}

impl WeftLayer {
    /// For `tracing_subscriber::registry().with(...)`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sites are leaked: there is one for each place in the source, and those are static too.
    fn site(&self, metadata: &Metadata) -> &'static Site {
        let key = metadata.callsite();
        if let Ok(Some(site)) = self.sites.read().map(|sites| sites.get(&key).copied()) {
            return site;
        }
        let mut sites = self.sites.write().unwrap_or_else(PoisonError::into_inner);
        sites.entry(key).or_insert_with(|| {
            let file = metadata.file().unwrap_or("");
            let texts = [metadata.name(), file, metadata.target()]
                .map(|text| &*Box::leak(format!("{text}\0").into_boxed_str()));
            Box::leak(Box::new(Site::new(texts, metadata.line().unwrap_or(0), 0)))
        })
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for WeftLayer {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        if let Some(span) = is_recording().then(|| context.span(id)).flatten() {
            let state = State {
                site: self.site(attributes.metadata()),
                fields: format_fields('\n', |fields| attributes.record(fields)),
                in_zone: 0,
                in_span: None,
                first_entry: None,
            };
            span.extensions_mut().replace(state);
        }
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        if is_recording() {
            let lines = format_fields('\n', |fields| values.record(fields));
            with_state(&context, id, |state| state.fields += &lines);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<S>) {
        with_state(&context, id, |state| {
            match (state.first_entry, state.in_span) {
                (None, _) => state.first_entry = Some(Instant::now()),
                (Some(first), None) => {
                    let ago = first.elapsed().as_nanos() as u64;
                    unsafe { ffi::weft_span_begin(state.site, id.into_u64(), ago) };
                    record_lines(Text::OfSpan(state.site, id.into_u64()), &state.fields);
                    state.in_span = Some(state.fields.len());
                }
                _ => {}
            }
            unsafe { ffi::weft_begin(state.site) };
            record_lines(Text::OfZone, &state.fields);
            state.in_zone = state.fields.len();
        });
    }

    fn on_exit(&self, id: &Id, context: Context<S>) {
        with_state(&context, id, |state| {
            record_lines(Text::OfZone, &state.fields[state.in_zone..]);
            unsafe { ffi::weft_end_scope(state.site) };
        });
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        with_state(&context, &id, |state| {
            if let Some(shown) = state.in_span {
                let id = id.into_u64();
                record_lines(Text::OfSpan(state.site, id), &state.fields[shown..]);
                unsafe { ffi::weft_span_end(state.site, id) };
            }
        });
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        if is_recording() {
            let fields = format_fields(' ', |fields| event.record(fields));
            let level = event.metadata().level();
            record_text(Text::Message, &format!("{level}{fields}"));
        }
    }
}
