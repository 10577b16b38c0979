//! Requests that are polled on one thread after another, marked with `tracing` and with zones.
mod polling;

use tracing::{field::Empty, info, info_span, Instrument, Span};
use tracing_subscriber::prelude::*;

fn parse(body: &str) -> usize {
    let _span = info_span!("parse", body, words = Empty).entered();
    let zone = weft::zone!("count", 0x336699);
    let words = body.split(' ').count();
    zone.text(format_args!("{} bytes", body.len()));
    zone.value(words as i64);
    zone.stack();
    Span::current().record("words", words);
    words
}

async fn answer(request: u32) {
    polling::Reply::default().await;
    let words = parse("a b c");
    Span::current().record("words", words);
    info!(request, "answered");
}

fn main() {
    tracing_subscriber::registry()
        .with(weft::WeftLayer::new())
        .init();
    let mut requests: Vec<_> = (0..3)
        .map(|request| answer(request).instrument(info_span!("answer", request, words = Empty)))
        .map(Box::pin)
        .collect();
    for round in 0.. {
        weft::frame!("round");
        weft::counter!("open", requests.len());
        if requests.is_empty() {
            return weft::message!("done after {round} rounds");
        }
        let zone = weft::zone!("round");
        zone.rename(format_args!("round {round}"));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                requests.retain_mut(|request| polling::is_pending(request.as_mut()));
            });
        });
    }
}
