//! Counting the bits of long rows with the widest instructions that this processor has, chosen at run time.
//!
//! The loops are plain; the compiler turns each copy into VPOPCNTQ, an AVX2 table look-up or POPCNT.

use multiversion::multiversion;

pub fn set(words: &mut [u64], bit: usize) {
    words[bit / 64] |= 1 << (bit % 64);
}

pub fn get(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 == 1
}

/// The Hamming distance of two rows of one length.
#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq+popcnt", "x86_64+avx2+popcnt", "x86_64+popcnt"))]
pub(crate) fn differing(a: &[u64], b: &[u64]) -> u64 {
    a.iter().zip(b).map(|(a, b)| u64::from((a ^ b).count_ones())).sum()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(32))]

        #[test]
        fn counts_as_a_loop_over_single_bits_does(words in vec(any::<(u64, u64)>(), 0..70)) {
            let (a, b): (Vec<u64>, Vec<u64>) = words.into_iter().unzip();
            let slow = (0..a.len() * 64).filter(|&bit| get(&a, bit) != get(&b, bit)).count();
            prop_assert_eq!(differing(&a, &b), slow as u64);
        }
    }
}
