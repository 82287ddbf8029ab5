//! ELF's numbers, under the names that `elf.h` gives them.

pub(crate) const ELFOSABI_GNU: u8 = 3;
pub(crate) const ET_REL: u16 = 1;
pub(crate) const ET_DYN: u16 = 3;
pub(crate) const EM_PPC64: u16 = 21;

pub(crate) const PT_LOAD: u32 = 1;
pub(crate) const PT_DYNAMIC: u32 = 2;
pub(crate) const PT_INTERP: u32 = 3;
pub(crate) const PT_GNU_STACK: u32 = 0x6474_e551;
pub(crate) const PF_W: u32 = 2;
pub(crate) const PF_R: u32 = 4;

pub(crate) const SHT_PROGBITS: u32 = 1;
pub(crate) const SHT_SYMTAB: u32 = 2;
pub(crate) const SHT_STRTAB: u32 = 3;
pub(crate) const SHT_RELA: u32 = 4;
pub(crate) const SHT_HASH: u32 = 5;
pub(crate) const SHT_DYNAMIC: u32 = 6;
pub(crate) const SHT_DYNSYM: u32 = 11;
pub(crate) const SHT_INIT_ARRAY: u32 = 14;
pub(crate) const SHT_GROUP: u32 = 17;
pub(crate) const SHF_WRITE: u32 = 1;
pub(crate) const SHF_ALLOC: u32 = 2;
pub(crate) const SHF_EXECINSTR: u32 = 4;
pub(crate) const SHF_INFO_LINK: u32 = 0x40;
pub(crate) const SHF_GROUP: u32 = 0x200;
/// Keeps a section from `--gc-sections`.
pub(crate) const SHF_GNU_RETAIN: u32 = 0x20_0000;
pub(crate) const GRP_COMDAT: u64 = 1;
pub(crate) const SHN_UNDEF: u64 = 0;
pub(crate) const SHN_ABS: u64 = 0xfff1;

pub(crate) const STB_LOCAL: u8 = 0;
pub(crate) const STB_GLOBAL: u8 = 1;
pub(crate) const STT_OBJECT: u8 = 1;
pub(crate) const STT_FUNC: u8 = 2;
pub(crate) const STT_GNU_IFUNC: u8 = 10;
pub(crate) const STV_HIDDEN: u8 = 2;

pub(crate) const DT_NULL: u64 = 0;
pub(crate) const DT_NEEDED: u64 = 1;
pub(crate) const DT_HASH: u64 = 4;
pub(crate) const DT_STRTAB: u64 = 5;
pub(crate) const DT_SYMTAB: u64 = 6;
pub(crate) const DT_STRSZ: u64 = 10;
pub(crate) const DT_SYMENT: u64 = 11;
pub(crate) const DT_SONAME: u64 = 14;
pub(crate) const DT_RPATH: u64 = 15;
pub(crate) const DT_RUNPATH: u64 = 29;
pub(crate) const DT_FLAGS_1: u64 = 0x6fff_fffb;
pub(crate) const DF_1_NODEFLIB: u64 = 0x800;
