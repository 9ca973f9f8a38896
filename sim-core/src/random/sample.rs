//! From uniform bytes to exactly uniform values.

/// Reads a fixed number of bytes, so that a source knows beforehand whether it can serve.
pub(crate) struct Sampler<T> {
    pub bytes: usize,
    pub method: &'static str,
    pub read: Box<Read<T>>,
}

/// Gives `None` to reject the bytes and ask for as many again.
type Read<T> = dyn Fn(&[u8]) -> Option<Vec<T>>;

fn each<T: 'static>(
    count: usize,
    width: usize,
    method: &'static str,
    value: fn(&[u8]) -> T,
) -> Sampler<T> {
    let read = move |bytes: &[u8]| Some(bytes.chunks(width).map(value).collect());
    Sampler { bytes: count * width, method, read: Box::new(read) }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub(crate) fn integers(count: usize, width: usize) -> Sampler<u64> {
    each(count, width, "whole bytes as numbers", big_endian)
}

pub(crate) fn hex_strings(count: usize, width: usize) -> Sampler<String> {
    each(count, width, "whole bytes as hex", |bytes| hex::encode(bytes))
}

/// The middles of 2^52 equal parts of the unit interval. Each is exact in an `f64`.
pub(crate) fn floats(count: usize) -> Sampler<f64> {
    each(count, 7, "52 bits a float", |bytes| {
        ((big_endian(bytes) >> 4) as f64 + 0.5) * f64::EPSILON
    })
}

/// `sides[bit]` for each bit.
pub(crate) fn flips<T: Copy + 'static>(count: usize, sides: [T; 2]) -> Sampler<T> {
    let read = move |bytes: &[u8]| {
        Some((0..count).map(|at| sides[usize::from(bytes[at / 8] >> (at % 8) & 1)]).collect())
    };
    Sampler { bytes: count.div_ceil(8), method: "one bit a flip", read: Box::new(read) }
}

/// The bytes are one long number, and the rolls its last digits in base `sides`. The numbers of the
/// last, incomplete round of all outcomes are rejected. Four spare bits keep those under 1 in 16, and
/// the whole throw wastes fewer than 12 bits.
pub(crate) fn dice(count: usize, sides: u64) -> Sampler<u64> {
    let bytes = ((count as f64 * libm::log2(sides as f64) + 4.0) / 8.0).ceil() as usize;
    let read = move |bytes: &[u8]| {
        // Both have one byte more than was drawn: `rounds` starts as 256^bytes.
        let mut number = [&[0], bytes].concat();
        let mut rounds = vec![0; number.len()];
        rounds[0] = 1;
        let roll = |_| {
            divide(&mut rounds, sides);
            divide(&mut number, sides) + 1
        };
        let rolls = (0..count).map(roll).collect();
        (number < rounds).then_some(rolls)
    };
    Sampler { bytes, method: "rejection sampling", read: Box::new(read) }
}

/// Divides a big-endian number in place, and gives the remainder.
fn divide(number: &mut [u8], divisor: u64) -> u64 {
    number.iter_mut().fold(0, |carry, byte| {
        let part = carry << 8 | u64::from(*byte);
        *byte = (part / divisor) as u8;
        part % divisor
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Feeds every possible input, and requires each of `outcomes` to come up equally often.
    fn assert_uniform<T: Ord>(sampler: &Sampler<T>, outcomes: usize) -> Vec<Vec<T>> {
        let inputs = 1_usize << (8 * sampler.bytes);
        let mut tally = BTreeMap::new();
        for input in 0..inputs {
            if let Some(values) = (sampler.read)(&input.to_le_bytes()[..sampler.bytes]) {
                *tally.entry(values).or_insert(0) += 1;
            }
        }
        assert_eq!(tally.len(), outcomes);
        assert!(tally.values().all(|&times| times == inputs / outcomes), "{outcomes} outcomes");
        assert!(inputs % outcomes * 16 < inputs, "{outcomes} outcomes: too many rejected");
        tally.into_keys().collect()
    }

    #[test]
    fn every_throw_is_exactly_as_likely_as_any_other() {
        let singles = (2..=17).chain([20, 64, 99, 100]).map(|sides| (1, sides));
        for (count, sides) in singles.chain([(2, 6), (4, 6), (2, 61), (7, 3), (12, 2)]) {
            let throws = assert_uniform(&dice(count, sides), sides.pow(count as u32) as usize);
            assert_eq!(throws[0], vec![1; count]);
            assert_eq!(throws[throws.len() - 1], vec![sides; count]);
        }
    }

    #[test]
    fn long_throws_agree_with_plain_arithmetic_at_the_edge_of_rejection() {
        for (count, sides) in [(17, 100), (44, 6), (30, 13), (70, 3)] {
            let sampler = dice(count, sides);
            let read = |number: u128| (sampler.read)(&number.to_be_bytes()[16 - sampler.bytes..]);
            let (inputs, outcomes) =
                (1 << (8 * sampler.bytes), u128::from(sides).pow(count as u32));
            let edge = inputs - inputs % outcomes;
            assert_eq!(read(edge - 1), Some(vec![sides; count]));
            assert_eq!((read(edge), read(inputs - 1)), (None, None));
        }
        // 100 dice of 100 sides hold 664.4 bits.
        assert_eq!(dice(100, 100).bytes, 84);
    }

    #[test]
    fn integers_flips_and_hex_are_exactly_uniform() {
        assert_eq!(assert_uniform(&integers(1, 2), 65536)[65535], [65535]);
        assert_eq!(assert_uniform(&integers(2, 1), 65536)[65535], [255, 255]);
        assert_uniform(&flips(11, [false, true]), 2048);
        assert_eq!(assert_uniform(&hex_strings(1, 1), 256)[10], ["0a"]);
    }

    #[test]
    fn floats_have_52_bits_and_are_never_0_or_1() {
        let float = |bits: u64| (floats(1).read)(&bits.to_be_bytes()[1..]).unwrap()[0];
        let half_steps = |bits| (float(bits) * 2f64.powi(53)) as u64;
        assert_eq!((half_steps(0), half_steps(u64::MAX)), (1, (1 << 53) - 1));
        for bit in 0..52 {
            assert_eq!(half_steps(16 << bit), (2 << bit) + 1);
        }
    }
}
