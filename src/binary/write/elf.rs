//! ELF shared objects and object files.

use super::Bytes;
use crate::base::{List, Processor, joined};
use crate::binary::{Binary, Export, abi};

#[derive(Default)]
struct Section {
    name: &'static str,
    kind: u32,
    flags: u32,
    link: u64,
    info: u64,
    entry_size: u64,
    bytes: Vec<u8>,
}

fn section(name: &'static str, kind: u32, flags: u32, bytes: Bytes) -> Section {
    Section { name, kind, flags, bytes: bytes.0, ..Section::default() }
}

struct Writer {
    processor: &'static Processor,
    /// The size of an address.
    word: usize,
    symbols: Bytes,
    strings: Bytes,
}

/// Room for the file header and three segment headers. Addresses equal offsets throughout.
const FIRST_SECTION: u64 = 256;
const ALIGNMENT: u64 = 16;

impl Writer {
    fn new(processor: &'static Processor) -> Self {
        let word = if processor.is_64_bit { 8 } else { 4 };
        let mut writer =
            Self { processor, word, symbols: Bytes::default(), strings: Bytes::default() };
        writer.symbol("", 0, 0, 0, 0, 0);
        writer
    }

    fn symbol_size(&self) -> u64 {
        8 + 2 * self.word as u64
    }

    fn symbol(
        &mut self,
        name: &str,
        info: u8,
        visibility: u8,
        section: u64,
        value: u64,
        size: u64,
    ) {
        let (name, place) =
            ((self.strings.string(name), 4), [(value, self.word), (size, self.word)]);
        let kind = [(info.into(), 1), (visibility.into(), 1), (section, 2)];
        match self.word {
            8 => self.symbols.put(&[name]).put(&kind).put(&place),
            _ => self.symbols.put(&[name]).put(&place).put(&kind),
        };
    }

    /// The symbol table and its strings, which must become sections 1 and 2.
    fn tables(&mut self, dynamic: bool, first_global: u64) -> Vec<Section> {
        let (symbols, strings) =
            (std::mem::take(&mut self.symbols), std::mem::take(&mut self.strings));
        let (names, kind, flags) = match dynamic {
            true => ([".dynsym", ".dynstr"], abi::SHT_DYNSYM, abi::SHF_ALLOC),
            false => ([".symtab", ".strtab"], abi::SHT_SYMTAB, 0),
        };
        let table = section(names[0], kind, flags, symbols);
        vec![
            Section { link: 2, info: first_global, entry_size: self.symbol_size(), ..table },
            section(names[1], abi::SHT_STRTAB, flags, strings),
        ]
    }

    fn finish(&self, kind: u16, mut sections: Vec<Section>) -> Vec<u8> {
        let (word, is_shared) = (self.word, kind == abi::ET_DYN);
        let (mut names, mut offsets) = (Bytes(b"\0.shstrtab\0".to_vec()), Vec::new());
        for section in &sections {
            offsets.push(names.string(section.name));
        }
        offsets.push(1);
        sections.push(section(".shstrtab", abi::SHT_STRTAB, 0, names));

        let header_size = 16 + 6 * word as u64;
        let (mut body, mut headers) =
            (Bytes(vec![0; FIRST_SECTION as usize]), Bytes(vec![0; header_size as usize]));
        let mut dynamic = (0, 0);
        for (section, &name) in sections.iter().zip(&offsets) {
            let (offset, size) = (body.align(ALIGNMENT as usize), section.bytes.len() as u64);
            body.raw(&section.bytes);
            if section.kind == abi::SHT_DYNAMIC {
                dynamic = (offset, size);
            }
            let address = if is_shared && section.flags != 0 { offset } else { 0 };
            headers.put(&[
                (name, 4),
                (section.kind.into(), 4),
                (section.flags.into(), word),
                (address, word),
            ]);
            headers.put(&[(offset, word), (size, word), (section.link, 4), (section.info, 4)]);
            headers.put(&[
                (if section.kind == abi::SHT_GROUP { 4 } else { word as u64 }, word),
                (section.entry_size, word),
            ]);
        }
        let end = body.align(8);

        let mut head = Bytes(vec![0x7f, b'E', b'L', b'F', word as u8 / 4, 1, 1]);
        // Linkers honour the retain flag in objects that declare the GNU ABI.
        head.put(&[(if is_shared { 0 } else { abi::ELFOSABI_GNU.into() }, 1), (0, 8)]);
        let (size, segments) = (28 + 3 * word as u64 + 12, if is_shared { 3 } else { 0 });
        // 64-bit PowerPC names its calling convention here.
        let flags = if self.processor.elf_machine == abi::EM_PPC64 { 2 } else { 0 };
        head.put(&[(kind.into(), 2), (self.processor.elf_machine.into(), 2), (1, 4), (0, word)]);
        head.put(&[(if is_shared { size } else { 0 }, word), (end, word), (flags, 4), (size, 2)]);
        let count = sections.len() as u64;
        head.put(&[
            (8 + 6 * word as u64, 2),
            (segments, 2),
            (header_size, 2),
            (count + 1, 2),
            (count, 2),
        ]);
        // Without the stack's segment, loading the file would ask for an executable stack.
        let all = [
            (abi::PT_LOAD, (0, end), 1 << 16),
            (abi::PT_DYNAMIC, dynamic, 8),
            (abi::PT_GNU_STACK, (0, 0), 16),
        ];
        for &(kind, (offset, size), alignment) in all.get(..segments as usize).unwrap_or_default() {
            let writable = u64::from(abi::PF_R | abi::PF_W);
            head.put(&[
                (kind.into(), 4),
                (writable, word - 4),
                (offset, word),
                (offset, word),
                (offset, word),
            ]);
            head.put(&[(size, word), (size, word), (writable, 8 - word), (alignment, word)]);
        }
        head.raw(body.0.get(head.0.len()..).unwrap_or_default()).raw(&headers.0);
        head.0
    }
}

/// A shared object with the names and run paths of `facts`. Its `exports` satisfy a linker, but
/// have no code, and a loader does not see them.
pub(crate) fn shared_object(
    processor: &'static Processor,
    facts: &Binary,
    exports: &[Export],
    text: &[u8],
) -> Vec<u8> {
    const CODE_SECTION: u64 = 6;
    let mut writer = Writer::new(processor);
    for (index, export) in exports.iter().enumerate() {
        let kind = if export.data_size.is_some() { abi::STT_OBJECT } else { abi::STT_FUNC };
        // Linkers take symbols at one address for aliases.
        let address = (index as u64 + 1) * ALIGNMENT;
        writer.symbol(
            &export.name,
            abi::STB_GLOBAL << 4 | kind,
            0,
            CODE_SECTION,
            address,
            export.data_size.unwrap_or(0),
        );
    }
    let mut entries = Vec::new();
    for name in &facts.needed {
        entries.push((abi::DT_NEEDED, writer.strings.string(name)));
    }
    for &(tag, text) in &[
        (abi::DT_SONAME, &facts.name),
        (abi::DT_RPATH, &facts.rpath),
        (abi::DT_RUNPATH, &facts.runpath),
    ] {
        if let Some(text) = text.as_ref() {
            entries.push((tag, writer.strings.string(text)));
        }
    }
    if facts.skips_default_folders {
        entries.push((abi::DT_FLAGS_1, abi::DF_1_NODEFLIB));
    }
    let strings = (FIRST_SECTION + writer.symbols.len()).next_multiple_of(ALIGNMENT);
    let hash = (strings + writer.strings.len()).next_multiple_of(ALIGNMENT);
    entries.push_all(&[
        (abi::DT_SYMTAB, FIRST_SECTION),
        (abi::DT_SYMENT, writer.symbol_size()),
        (abi::DT_STRTAB, strings),
        (abi::DT_STRSZ, writer.strings.len()),
        (abi::DT_HASH, hash),
        (abi::DT_NULL, 0),
    ]);

    let (mut dynamic, mut table, count) = (Bytes::default(), Bytes::default(), exports.len() + 1);
    for &(tag, value) in &entries {
        dynamic.put(&[(tag, writer.word), (value, writer.word)]);
    }
    table.put(&[(1, 4), (count as u64, 4)]).raw(&vec![0; 4 + 4 * count]);
    let mut sections = writer.tables(true, 1);
    let dynamic = section(".dynamic", abi::SHT_DYNAMIC, abi::SHF_ALLOC | abi::SHF_WRITE, dynamic);
    sections.push(Section {
        link: 1,
        entry_size: 4,
        ..section(".hash", abi::SHT_HASH, abi::SHF_ALLOC, table)
    });
    sections.push(Section { link: 2, entry_size: 2 * writer.word as u64, ..dynamic });
    sections.push(section(
        ".rodata",
        abi::SHT_PROGBITS,
        abi::SHF_ALLOC,
        Bytes(joined(text.to_vec(), vec![0])),
    ));
    sections.push(section(
        ".text",
        abi::SHT_PROGBITS,
        abi::SHF_ALLOC | abi::SHF_EXECINSTR,
        Bytes(vec![0; 16]),
    ));
    writer.finish(abi::ET_DYN, sections)
}

fn object(mut writer: Writer, first_global: u64, own: Vec<Section>) -> Vec<u8> {
    let mut sections = joined(writer.tables(false, first_global), own);
    sections.push(section(".note.GNU-stack", abi::SHT_PROGBITS, 0, Bytes::default()));
    writer.finish(abi::ET_REL, sections)
}

/// A 64-bit object that refers to `symbol`, so that its library counts as needed.
pub(crate) fn anchor(processor: &'static Processor, symbol: &str) -> Vec<u8> {
    let mut writer = Writer::new(processor);
    writer.symbol(symbol, abi::STB_GLOBAL << 4, 0, 0, 0, 0);
    let mut relocation = Bytes::default();
    relocation.put(&[(0, 8), (processor.address_relocation.into(), 4), (1, 4), (0, 8)]);
    let relocations =
        section(".rela.data.cuda_locate_anchor", abi::SHT_RELA, abi::SHF_INFO_LINK, relocation);
    let data = section(
        ".data.cuda_locate_anchor",
        abi::SHT_PROGBITS,
        abi::SHF_ALLOC | abi::SHF_WRITE | abi::SHF_GNU_RETAIN,
        Bytes(vec![0; 8]),
    );
    object(writer, 1, vec![data, Section { link: 1, info: 3, entry_size: 24, ..relocations }])
}

/// An object that defines `symbol` in the COMDAT group `group`. A linker keeps one copy of each
/// group, so two such objects clash only if their groups differ.
pub(crate) fn guard(processor: &'static Processor, group: &str, symbol: &str) -> Vec<u8> {
    let mut writer = Writer::new(processor);
    writer.symbol(group, 0, 0, 3, 0, 0);
    writer.symbol(symbol, abi::STB_GLOBAL << 4 | abi::STT_OBJECT, abi::STV_HIDDEN, 4, 0, 1);
    let mut members = Bytes::default();
    members.put(&[(abi::GRP_COMDAT, 4), (4, 4)]);
    let group = Section {
        link: 1,
        info: 1,
        entry_size: 4,
        ..section(".group", abi::SHT_GROUP, 0, members)
    };
    let data = section(
        ".rodata.cuda_locate_guard",
        abi::SHT_PROGBITS,
        abi::SHF_ALLOC | abi::SHF_GROUP,
        Bytes(vec![0]),
    );
    object(writer, 2, vec![group, data])
}
