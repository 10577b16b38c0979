//! The least that stands in for an executor.
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

/// Stands for a read from the network: it is ready when it is polled again.
#[derive(Default)]
pub struct Reply(bool);

impl Future for Reply {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        match std::mem::replace(&mut self.0, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    }
}

struct Unwoken;

impl Wake for Unwoken {
    fn wake(self: Arc<Self>) {}
}

pub fn is_pending(future: Pin<&mut impl Future>) -> bool {
    let waker = Waker::from(Arc::new(Unwoken));
    future.poll(&mut Context::from_waker(&waker)).is_pending()
}
