//! Little-endian ELF shared objects and programs. Most fields lie at a multiple of the address size.

use super::{Binary, Export, Input, MAX_NAMES, MAX_STRING, MAX_TABLE, add_export, number, string};
use crate::base::{Loops, Processor};
use crate::binary::abi;

/// The processor that an ELF file's first bytes name.
pub(super) fn processor(head: &[u8]) -> Option<&'static str> {
    Some(Processor::of_elf(number(head, 18, 2)? as u16, *head.get(4)? == 2).name)
}

struct Image {
    /// The size of an address.
    word: usize,
    header: Vec<u8>,
    sections: Vec<u8>,
}

struct Section {
    name: usize,
    kind: u32,
    offset: u64,
    size: u64,
    link: u64,
}

impl Image {
    fn open(input: &mut Input) -> Option<Self> {
        let header = input.up_to(0, 64);
        let [0x7f, b'E', b'L', b'F', class @ (1 | 2), 1, 1, ..] = *header else { return None };
        let word = 4 * usize::from(class);
        let size = number(&header, 36 + 3 * word, 2)? * (16 + 6 * word as u64);
        let sections = input.exactly(number(&header, 24 + 2 * word, word)?, size)?;
        Some(Self { word, header, sections })
    }

    fn section(&self, index: u64) -> Option<Section> {
        let word = self.word;
        let own = self.sections.get((index as usize).checked_mul(16 + 6 * word)?..)?;
        Some(Section {
            name: number(own, 0, 4)? as usize,
            kind: number(own, 4, 4)? as u32,
            offset: number(own, 8 + 2 * word, word)?,
            size: number(own, 8 + 3 * word, word)?,
            link: number(own, 8 + 4 * word, 4)?,
        })
    }

    fn first_section(&self, fits: &dyn Fn(&Section) -> bool) -> Option<Section> {
        let mut index = 0;
        loop {
            let section = self.section(index)?;
            if fits(&section) {
                return Some(section);
            }
            index += 1;
        }
    }

    /// The first section of this kind, and the one that holds its strings.
    fn table(&self, kind: u32) -> Option<(Section, Section)> {
        let table = self.first_section(&|section| section.kind == kind)?;
        let strings = self.section(table.link)?;
        Some((table, strings))
    }

    fn constant_strings(&self, input: &mut Input) -> Option<Section> {
        let names = self.section(number(&self.header, 38 + 3 * self.word, 2)?)?;
        let names = input.up_to(names.offset, names.size.min(MAX_STRING));
        self.first_section(&|section| {
            names.get(section.name..).unwrap_or_default().starts_with(b".rodata\0")
        })
    }

    /// The tags and values of a dynamic section, up to its end mark.
    fn entries(&self, table: &[u8]) -> Vec<(u64, u64)> {
        let (word, mut entries) = (self.word, Vec::new());
        for entry in table.chunks(2 * word) {
            match (number(entry, 0, word), number(entry, word, word)) {
                (Some(tag), Some(value)) if tag != abi::DT_NULL => entries.push((tag, value)),
                _ => break,
            }
        }
        entries
    }
}

pub(super) fn read(input: &mut Input) -> Option<Binary> {
    let image = Image::open(input)?;
    let (word, header) = (image.word, &image.header);
    let mut binary = Binary { processor: processor(header), ..Binary::default() };
    binary.strings = match image.constant_strings(input) {
        Some(section) => section.offset..section.offset.checked_add(section.size)?,
        None => 0..input.len(),
    };

    let size = 8 + 6 * word;
    let segments = input.exactly(
        number(header, 24 + word, word)?,
        number(header, 32 + 3 * word, 2)? * size as u64,
    )?;
    let (mut loads, mut entries) = (Vec::new(), Vec::new());
    for segment in segments.chunks(size) {
        let (offset, size) = (number(segment, word, word)?, number(segment, 4 * word, word)?);
        match number(segment, 0, 4)? as u32 {
            abi::PT_LOAD if !input.holds(offset, size) => return None,
            abi::PT_LOAD => loads.push((number(segment, 2 * word, word)?, offset, size)),
            abi::PT_INTERP => binary.interpreter = input.name(offset),
            abi::PT_DYNAMIC if entries.is_empty() => {
                entries = image.entries(&input.exactly(offset, size.min(MAX_STRING))?);
            }
            _ => {}
        }
    }
    loads.first()?;

    let strings =
        entries.iter().last_that(|(tag, _)| *tag == abi::DT_STRTAB).and_then(|(_, at)| {
            loads.iter().first_of(|(address, offset, size)| {
                (at >= address && at - address < *size).then(|| offset + (at - address))
            })
        });
    let mut names_left = MAX_NAMES;
    for &(tag, value) in &entries {
        let mut text = || {
            names_left = names_left.checked_sub(1)?;
            let offset = strings?.checked_add(value)?;
            match input.name(offset) {
                None if matches!(tag, abi::DT_RPATH | abi::DT_RUNPATH) => {
                    string(&input.up_to(offset, MAX_STRING), 0)
                }
                name => name,
            }
        };
        match tag {
            abi::DT_FLAGS_1 => binary.skips_default_folders = value & abi::DF_1_NODEFLIB != 0,
            abi::DT_NEEDED => binary.needed.push(text()?),
            abi::DT_SONAME => binary.name = Some(text()?),
            abi::DT_RPATH => binary.rpath = Some(text()?),
            abi::DT_RUNPATH => binary.runpath = Some(text()?),
            _ => {}
        }
    }
    Some(binary)
}

pub(super) fn exports(input: &mut Input) -> Option<Vec<Export>> {
    let image = Image::open(input)?;
    let (word, (table, names)) = (image.word, image.table(abi::SHT_DYNSYM)?);
    let names = input.exactly(names.offset, names.size)?;
    let (info_at, size_at) = if word == 8 { (4, 16) } else { (12, 8) };

    let (mut exports, mut budget) = (Vec::new(), MAX_TABLE);
    for symbol in input.exactly(table.offset, table.size)?.chunks(8 + 2 * word) {
        let (info, section) = (*symbol.get(info_at)?, number(symbol, info_at + 2, 2)?);
        // Absolute symbols are the names of symbol versions.
        if matches!(section, abi::SHN_UNDEF | abi::SHN_ABS) || info >> 4 == abi::STB_LOCAL {
            continue;
        }
        let data_size = match info & 0xf {
            abi::STT_FUNC | abi::STT_GNU_IFUNC => None,
            abi::STT_OBJECT => Some(number(symbol, size_at, word)?),
            _ => continue,
        };
        let name = string(&names, number(symbol, 0, 4)? as usize)?;
        // Linkers define these for each file they write.
        if !matches!(name.as_str(), "_init" | "_fini") {
            add_export(&mut exports, &mut budget, Export { name, data_size })?;
        }
    }
    Some(exports)
}

/// Where a 64-bit file's dynamic section lies, for changing a copy.
#[cfg(feature = "cli")]
pub(crate) struct DynamicSection {
    pub(crate) offset: u64,
    /// Each has a tag and a value, of eight bytes each.
    pub(crate) entries: Vec<(u64, u64)>,
    pub(crate) strings: Vec<u8>,
    pub(crate) strings_offset: u64,
}

#[cfg(feature = "cli")]
pub(crate) fn dynamic_section(input: &mut Input) -> Option<DynamicSection> {
    let image = Image::open(input).filter(|image| image.word == 8)?;
    let (table, names) = image.table(abi::SHT_DYNAMIC)?;
    Some(DynamicSection {
        offset: table.offset,
        entries: image.entries(&input.exactly(table.offset, table.size)?),
        strings: input.exactly(names.offset, names.size)?,
        strings_offset: names.offset,
    })
}
