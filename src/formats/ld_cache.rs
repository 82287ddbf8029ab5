//! glibc's `/etc/ld.so.cache`.

use super::{Input, MAX_TABLE, number, string};

const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CacheEntry {
    /// Tells the processor.
    pub(crate) flags: u32,
    pub(crate) name: String,
    pub(crate) path: String,
}

/// The entries in the order that the loader tries them, less those for special processor features.
pub(crate) fn loader_cache(input: &mut Input) -> Option<Vec<CacheEntry>> {
    let file = input.up_to(0, MAX_TABLE);
    let mut cache = file.as_slice();
    // Before glibc 2.32 the present format follows a table in the old one.
    if cache.starts_with(OLD_MAGIC) {
        let end = (16 + number(cache, 12, 4)? * 12).next_multiple_of(8);
        cache = cache.get(usize::try_from(end).ok()?..)?;
    }
    cache.starts_with(MAGIC).then_some(())?;

    let (mut entries, mut budget) = (Vec::new(), MAX_TABLE as usize);
    for entry in cache.get(48..)?.chunks(24).take(number(cache, 20, 4)? as usize) {
        if number(entry, 16, 8)? == 0 {
            let name = string(cache, number(entry, 4, 4)? as usize)?;
            let path = string(cache, number(entry, 8, 4)? as usize)?;
            budget = budget.checked_sub(name.len() + path.len() + 64)?;
            entries.push(CacheEntry { flags: number(entry, 0, 4)? as u32, name, path });
        }
    }
    Some(entries)
}
