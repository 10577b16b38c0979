//! `#[instrument]` on a plain function and on an `async` one.
mod polling;

use tracing::instrument;
use tracing_subscriber::prelude::*;

#[instrument(ret)]
fn double(number: u32) -> u32 {
    number * 2
}

#[instrument]
async fn fetch(key: &str) {
    polling::Reply::default().await;
    double(21);
}

fn main() {
    tracing_subscriber::registry()
        .with(weft::WeftLayer::new())
        .init();
    let mut request = Box::pin(fetch("answer"));
    while polling::is_pending(request.as_mut()) {}
}
