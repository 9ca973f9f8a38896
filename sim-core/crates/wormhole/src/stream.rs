//! The draws of NumPy's `default_rng(seed)`, so that a seed names the same instance there and here.

use rand::Rng;
use rand_pcg::Pcg64;

pub(crate) struct Stream {
    generator: Pcg64,
    /// NumPy spends both halves of a 64-bit word.
    high_half: Option<u32>,
}

impl Stream {
    pub fn new(seed: u64) -> Self {
        let [a, b, c, d] = seed_sequence(seed).map(u128::from);
        Self { generator: Pcg64::new(a << 64 | b, c << 64 | d), high_half: None }
    }

    fn next(&mut self) -> u32 {
        self.high_half.take().unwrap_or_else(|| {
            let word = self.generator.next_u64();
            self.high_half = Some((word >> 32) as u32);
            word as u32
        })
    }

    /// A uniform number below `bound`, by Lemire's method.
    pub fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u32;
        if bound == 1 {
            return 0;
        }
        loop {
            let scaled = u64::from(self.next()) * u64::from(bound);
            let fraction = scaled as u32;
            if fraction >= bound || fraction >= bound.wrapping_neg() % bound {
                return (scaled >> 32) as usize;
            }
        }
    }

    /// `choice(population, count, replace=False)`: Floyd's sampling, then a shuffle. NumPy turns to
    /// another method above a population of 10,000.
    pub fn choose(&mut self, population: usize, count: usize) -> Vec<usize> {
        let mut taken = vec![false; population];
        let mut chosen = Vec::with_capacity(count);
        for last in population - count..population {
            let drawn = self.below(last + 1);
            let index = if taken[drawn] { last } else { drawn };
            taken[index] = true;
            chosen.push(index);
        }
        for last in (1..count).rev() {
            chosen.swap(last, self.below(last + 1));
        }
        chosen
    }
}

/// `SeedSequence(seed).generate_state(4, uint64)`.
fn seed_sequence(seed: u64) -> [u64; 4] {
    let fold = |value: u32| value ^ value >> 16;
    let hasher = |mut constant: u32, multiplier: u32| {
        move |value: u32| {
            let mixed = value ^ constant;
            constant = constant.wrapping_mul(multiplier);
            fold(mixed.wrapping_mul(constant))
        }
    };
    let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
    let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
    for source in 0..4 {
        for target in (0..4).filter(|&target| target != source) {
            let stirred = hash(pool[source]).wrapping_mul(0x4973_f715);
            pool[target] = fold(pool[target].wrapping_mul(0xca01_f9dd).wrapping_sub(stirred));
        }
    }
    let mut hash = hasher(0x8b51_f9dd, 0x58f3_8ded);
    [0, 2, 0, 2].map(|low| u64::from(hash(pool[low])) | u64::from(hash(pool[low + 1])) << 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_numpys() {
        let state = [
            0xe970_2664_3ed9_4ac8,
            0xec3f_f939_aa6d_151e,
            0xff52_2596_2ed7_3b66,
            0x9e65_2af3_1933_b2e0,
        ];
        assert_eq!(seed_sequence(61), state);
        let mut stream = Stream::new(61);
        let halves = [0x6c44_9def, 0x5fd6_fe35, 0xc0da_12c1, 0xc59d_929a];
        assert_eq!([(); 4].map(|()| stream.next()), halves);
        assert_eq!(Stream::new(0).generator.next_u64(), 0xa30f_ebcf_d9c2_825f);
        assert_eq!(Stream::new(61).choose(70, 10), [48, 47, 25, 49, 30, 23, 66, 44, 69, 11]);
    }
}
