// Works in a generic method and an inlined function.
mod shapes {
    pub struct Grid<T>(pub T);

    #[inline(always)]
    fn mix(total: u64, value: u64) -> u64 {
        (total ^ value).wrapping_mul(total | 3)
    }

    impl<T: Copy + Into<u64>> Grid<T> {
        #[inline(never)]
        pub fn fill(&self) -> u64 {
            (0..60_000_000).fold(self.0.into(), mix)
        }
    }
}

fn main() {
    println!("{}", shapes::Grid(std::env::args().count() as u32).fill());
}
