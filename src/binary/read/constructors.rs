//! Moves an archive's static constructors from `.ctors` to `.init_array`.
//!
//! NVRTC's and CUPTI's archives use the old section. GNU ld converts it; LLD keeps it, and then
//! nothing runs it, so the program links and the library misbehaves.

use std::io::BufRead;

use super::{Input, archive, number, string};
use crate::binary::abi;

/// The new name is as long as this one, so it can be written in its place.
const OLD_NAME: &str = ".rela.ctors";
const NEW_NAME: &str = ".init_array";
const SECTION_HEADER: u64 = 64;
const RELOCATION: usize = 24;

/// Bytes to write at an offset of the file.
pub(crate) type Patch = (u64, Vec<u8>);

/// What to change in a copy of the archive; nothing if it has no such constructors.
pub(crate) fn constructor_patches(input: &mut Input) -> Vec<Patch> {
    let mut patches = Vec::new();
    archive::each_member(input, &mut |input, start, _, head| {
        if head.starts_with(b"\x7fELF\x02\x01") {
            patches.append(&mut patch_object(input, start).unwrap_or_default());
        }
        Some(())
    });
    patches
}

fn patch_object(input: &mut Input, start: u64) -> Option<Vec<Patch>> {
    let header = input.exactly(start, 64)?;
    let table = start.checked_add(number(&header, 40, 8)?)?;
    let section = |input: &mut Input, index: u64| {
        input.exactly(table.checked_add(index * SECTION_HEADER)?, SECTION_HEADER)
    };
    let place = |section: &[u8]| {
        Some((start.checked_add(number(section, 24, 8)?)?, number(section, 32, 8)?))
    };
    // Numbers too large for the file header stand in the first section's.
    let first = section(input, 0)?;
    let count = match number(&header, 60, 2)? {
        0 => number(&first, 32, 4)?,
        count => count,
    };
    let names_index = match number(&header, 62, 2)? {
        0xffff => number(&first, 40, 4)?,
        index => index,
    };
    let (names_start, size) = place(&section(input, names_index)?)?;
    let names = input.exactly(names_start, size)?;
    let mut rest = names.as_slice();
    while !rest.starts_with(OLD_NAME.as_bytes()) {
        let Ok(1..) = rest.skip_until(0) else { return None };
    }

    let mut patches = Vec::new();
    for own in input.exactly(table, count * SECTION_HEADER)?.chunks(SECTION_HEADER as usize) {
        let name_offset = number(own, 0, 4)?;
        if !names.get(name_offset as usize..)?.starts_with(OLD_NAME.as_bytes())
            || number(own, 4, 4)? != u64::from(abi::SHT_RELA)
        {
            continue;
        }
        // The old sections run backwards, both by priority and within each.
        let new_name = match string(&names, name_offset as usize)?.strip_prefix(OLD_NAME)? {
            "" => NEW_NAME.to_owned(),
            priority if priority.len() == 6 => {
                format!(
                    "{NEW_NAME}.{:05}",
                    0xffff_u32.checked_sub(priority.get(1..)?.parse().ok()?)?
                )
            }
            _ => continue,
        };
        let (target, (offset, size)) = (number(own, 44, 4)?, place(own)?);
        let last_entry = place(&section(input, target)?)?.1.checked_sub(8)?;
        let mut reversed = Vec::new();
        for relocation in input.exactly(offset, size)?.rchunks(RELOCATION) {
            reversed.extend_from_slice(
                &last_entry.checked_sub(number(relocation, 0, 8)?)?.to_le_bytes(),
            );
            reversed.extend_from_slice(relocation.get(8..)?);
        }
        let name_and_kind = name_offset | u64::from(abi::SHT_INIT_ARRAY) << 32;
        patches.push((table + target * SECTION_HEADER, name_and_kind.to_le_bytes().to_vec()));
        patches.push((names_start + name_offset, new_name.into_bytes()));
        patches.push((offset, reversed));
    }
    Some(patches)
}
