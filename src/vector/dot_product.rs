//! Sixteen dot products of four bytes each, by the best instruction that the processor has for it.
//!
//! One quad meets sixteen. Its bytes are from 0 to 127, so it does not matter whether an instruction takes them as signed.
//! An instruction set with no 32-bit dot product sums in 16 bits: the first two bytes' products together, and the last two's.
//! The caller keeps those from overflowing, and so every instruction set gives the same sums.

use fearless_simd::{i8x64, i16x32, i32x16, prelude::*};

/// The largest byte of the single quad.
pub(crate) const TOP_LEVEL: i32 = 127;
/// The inputs of one dot product.
pub(crate) const QUAD: usize = 4;

/// A quad for each of sixteen lanes.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct SignedQuads(pub [i8; 16 * QUAD]);

/// Whether this processor has a dot product that fearless_simd's level does not tell of.
pub(crate) fn has_neon_dot_product() -> bool {
    #[cfg(target_arch = "aarch64")]
    return std::arch::is_aarch64_feature_detected!("dotprod");
    #[cfg(not(target_arch = "aarch64"))]
    false
}

/// A run of dot products on its way to being added to sixteen sums. `SDOT` needs [`has_neon_dot_product`].
///
/// The second half is used only where each byte's products are summed apart, which is NEON's quickest way without `sdot`.
#[derive(Clone, Copy)]
pub(crate) struct PartialSums<S: Simd, const SDOT: bool>([i32x16<S>; 2]);

impl<S: Simd, const SDOT: bool> PartialSums<S, SDOT> {
    #[inline(always)]
    pub fn begin(sums: i32x16<S>) -> Self {
        let zero = i32x16::splat(sums.token(), 0);
        Self([if Self::is_wide(sums.token()) { sums } else { zero }, zero])
    }

    #[inline(always)]
    pub fn add(&mut self, quad: [u8; QUAD], others: &SignedQuads) {
        let [first, second] = &mut self.0;
        let (simd, quad) = (first.token(), i32::from_le_bytes(quad));
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512() {
            return *first = i32x16::load_array(simd, x86::with_vnni(avx512, (*first).into(), quad, others));
        } else if let Some(avx2) = simd.level().as_avx2() {
            return *first = i32x16::load_array(simd, x86::with_avx2(avx2, (*first).into(), quad, others));
        } else if let Some(sse) = simd.level().as_sse4_2() {
            return *first = i32x16::load_array(simd, x86::with_sse(sse, (*first).into(), quad, others));
        }
        #[cfg(target_arch = "aarch64")]
        if SDOT {
            return *first = i32x16::load_array(simd, with_sdot((*first).into(), quad, others));
        }
        let quads = i32x16::splat(simd, quad).bitcast::<i8x64<S>>();
        let (low, high) = quads.widening_mul(i8x64::load_array_ref(simd, &others.0));
        (*first, *second) =
            ((first.bitcast::<i16x32<S>>() + low).bitcast(), (second.bitcast::<i16x32<S>>() + high).bitcast());
    }

    /// `sums` are those that it began with.
    #[inline(always)]
    pub fn end(self, sums: i32x16<S>) -> i32x16<S> {
        let ([first, second], simd) = (self.0, sums.token());
        if Self::is_wide(simd) {
            return first;
        }
        #[cfg(target_arch = "x86_64")]
        if simd.level().as_sse4_2().is_some() {
            return sums + first.bitcast::<i16x32<S>>().pairwise_widening_add();
        }
        let (even, odd) = first.bitcast::<i16x32<S>>().deinterleave(second.bitcast::<i16x32<S>>());
        sums + (even + odd).pairwise_widening_add()
    }

    /// Whether it keeps one 32-bit sum in each lane.
    #[inline(always)]
    fn is_wide(_simd: S) -> bool {
        #[cfg(target_arch = "x86_64")]
        return _simd.level().as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        SDOT
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::SignedQuads;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn with_vnni(_avx512: Avx512, sums: [i32; 16], quad: i32, others: &SignedQuads) -> [i32; 16] {
            cast(_mm512_dpbusd_epi32(cast(sums), _mm512_set1_epi32(quad), cast(others.0)))
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn with_avx2(_avx2: Avx2, sums: [i32; 16], quad: i32, others: &SignedQuads) -> [i32; 16] {
            let (sums, others): ([__m256i; 2], [__m256i; 2]) = (cast(sums), cast(others.0));
            let values = _mm256_set1_epi32(quad);
            cast([
                _mm256_add_epi16(sums[0], _mm256_maddubs_epi16(values, others[0])),
                _mm256_add_epi16(sums[1], _mm256_maddubs_epi16(values, others[1])),
            ])
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn with_sse(_sse: Sse4_2, sums: [i32; 16], quad: i32, others: &SignedQuads) -> [i32; 16] {
            let (mut sums, others): ([__m128i; 4], [__m128i; 4]) = (cast(sums), cast(others.0));
            for (sum, others) in sums.iter_mut().zip(others) {
                *sum = _mm_add_epi16(*sum, _mm_maddubs_epi16(_mm_set1_epi32(quad), others));
            }
            cast(sums)
        }
    );
}

/// An intrinsic would need the `dotprod` feature on every function that it is inlined into.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn with_sdot(sums: [i32; 16], quad: i32, others: &SignedQuads) -> [i32; 16] {
    use std::arch::aarch64::int32x4_t;

    let (mut sums, others): ([int32x4_t; 4], [int32x4_t; 4]) = (bytemuck::cast(sums), bytemuck::cast(others.0));
    let values: int32x4_t = bytemuck::cast([quad; 4]);
    for (sum, others) in sums.iter_mut().zip(others) {
        // SAFETY: it touches only these registers, and runs only where the instruction was detected.
        unsafe {
            std::arch::asm!(
                ".arch_extension dotprod",
                "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                inout(vreg) *sum,
                in(vreg) others,
                in(vreg) values,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
    }
    bytemuck::cast(sums)
}
