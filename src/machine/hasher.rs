//! Hashes the paths that are looked up. With std's hasher, that takes a tenth of a search.

use std::hash::{BuildHasherDefault, Hasher};

pub(crate) type ByPath = BuildHasherDefault<PathHasher>;

/// 2⁶⁴ over the golden ratio: any odd number with well-mixed bits would do.
const MIXER: u128 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub(crate) struct PathHasher(u64);

impl Hasher for PathHasher {
    fn write(&mut self, mut bytes: &[u8]) {
        while let Some((word, rest)) = bytes.split_first_chunk() {
            self.write_u64(u64::from_le_bytes(*word));
            bytes = rest;
        }
        for byte in bytes {
            self.write_u64((*byte).into());
        }
    }

    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * MIXER;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
