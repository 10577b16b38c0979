//! Prints the thread's CPU nanoseconds per zone. It also builds as a cdylib.
use std::os::raw::{c_int, c_long};

extern "C" {
    fn clock_gettime(clock: c_int, time: &mut [c_long; 2]) -> c_int;
}

fn thread_ns() -> f64 {
    const CLOCK_THREAD_CPUTIME_ID: c_int = 3;
    let mut time = [0; 2];
    unsafe { clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time[0] as f64 * 1e9 + time[1] as f64
}

#[inline(never)]
fn marked() {
    let _zone = weft::zone!("empty");
}

#[no_mangle]
pub extern "C" fn measure_zones(count: u32) {
    let start = thread_ns();
    (0..count).for_each(|_| marked());
    println!("{:.2}", (thread_ns() - start) / f64::from(count));
}

pub fn main() {
    let count = std::env::args().nth(1).and_then(|word| word.parse().ok());
    measure_zones(count.unwrap_or(20_000_000));
}
