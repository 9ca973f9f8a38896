//! How amplitudes lie in memory: in rows of 64 bytes of real parts and 64 of imaginary parts.
//!
//! A row is one AVX-512 vector of each, two of AVX2 and four of NEON or simd128. Its size does not
//! follow the processor, so every machine makes the same plan and holds the same layout.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use pulp::Simd;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Row(pub(super) [u32; 32]);

impl Row {
    pub(super) const ZERO: Self = Self([0; 32]);

    /// The real parts and the imaginary parts, as numbers or as vectors.
    #[inline(always)]
    pub(super) fn parts<P: Pod>(&self) -> (&[P], &[P]) {
        bytemuck::cast_slice(std::slice::from_ref(self)).split_at(64 / size_of::<P>())
    }

    #[inline(always)]
    pub(super) fn parts_mut<P: Pod>(&mut self) -> (&mut [P], &mut [P]) {
        bytemuck::cast_slice_mut(std::slice::from_mut(self)).split_at_mut(64 / size_of::<P>())
    }

    #[inline(always)]
    pub(super) fn from_fn<T: Real>(amplitude: impl Fn(u64) -> Complex64) -> Self {
        let mut row = Self::ZERO;
        let (re, im) = row.parts_mut::<T>();
        for lane in 0..T::LANES {
            let z = amplitude(lane as u64);
            (re[lane], im[lane]) = (T::round(z.re), T::round(z.im));
        }
        row
    }

    #[inline(always)]
    pub(super) fn get<T: Real>(&self, lane: usize) -> Complex64 {
        let (re, im) = self.parts::<T>();
        Complex64::new(re[lane].into(), im[lane].into())
    }
}

/// A precision, with its operations on any of `pulp`'s instruction sets.
pub(crate) trait Real: Pod + Send + Sync + Into<f64> {
    const EPSILON: f64;
    /// Adding this and taking it away zeroes amplitudes that are on their way to being subnormal,
    /// which many processors are a hundred times slower on. It is far below any amplitude of note.
    const FLUSH: f64;
    /// How many steps may go between two flushes.
    const FLUSH_EVERY: usize;
    /// Amplitudes in a row.
    const LANES: usize = 64 / size_of::<Self>();
    /// The low bits of an index, which choose among them.
    const LANE_BITS: usize = Self::LANES.ilog2() as usize;
    type Vector<S: Simd>: Pod;

    fn round(value: f64) -> Self;
    fn splat<S: Simd>(simd: S, value: f64) -> Self::Vector<S>;
    fn add<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn mul<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `c + a b`, fused where the processor can.
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// `c - a b`, likewise.
    fn mul_sub<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

macro_rules! real {
    ($float:ty, $flush:expr, $every:expr, $vector:ident, $splat:ident, $add:ident, $mul:ident, $mul_add:ident, $mul_sub:ident) => {
        impl Real for $float {
            const EPSILON: f64 = <$float>::EPSILON as f64;
            const FLUSH: f64 = $flush;
            const FLUSH_EVERY: usize = $every;
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn round(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: f64) -> S::$vector {
                simd.$splat(value as $float)
            }

            #[inline(always)]
            fn add<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn mul<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$mul(a, b)
            }

            #[inline(always)]
            fn mul_add<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn mul_sub<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_sub(a, b, c)
            }
        }
    };
}

real!(f64, 1e-60, 256, f64s, splat_f64s, add_f64s, mul_f64s, mul_add_e_f64s, negate_mul_add_e_f64s);
real!(f32, 1e-12, 32, f32s, splat_f32s, add_f32s, mul_f32s, mul_add_e_f32s, negate_mul_add_e_f32s);
