//! How many bits of a 16-bit sample are in use. Drivers put a sensor's 10, 12 or 14 in the low ones, and do not say so.

/// The fewest bits that have held every sample so far. It only grows, so a tunnel does not change the gain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BitDepth(u32);

impl BitDepth {
    /// Takes in a picture's samples. If they leave high bits unused, gives the shift that makes them 8-bit.
    pub fn shift_for(&mut self, samples: impl Iterator<Item = u16>) -> Option<u32> {
        let (used, unequal_bytes) =
            samples.fold((0, 0), |(used, unequal), sample| (used | sample, unequal | (sample ^ sample.swap_bytes())));
        // Two equal bytes are an 8-bit value that was spread over the whole range, however dark it is.
        let bits = if unequal_bytes == 0 && used != 0 { u16::BITS } else { u16::BITS - used.leading_zeros() };
        self.0 = self.0.max(bits.next_multiple_of(2)).max(u8::BITS);
        (self.0 < u16::BITS).then_some(self.0 - u8::BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_depth_is_the_brightest_sample_s_so_far() {
        let mut depth = BitDepth::default();
        let shifts = [0, 1023, 2048, 100, 16_383, 16_384, 100].map(|sample| depth.shift_for([sample].into_iter()));
        assert_eq!(shifts, [Some(0), Some(2), Some(4), Some(4), Some(6), None, None]);
        assert_eq!(BitDepth::default().shift_for([0, 3 * 257].into_iter()), None);
    }
}
