//! Static libraries and import libraries.

use super::{Binary, Format, Input, elf, number, string};
use crate::catalog::Processor;

/// Members are walked to notice a file that was cut short; real archives have a few thousand.
const MAX_MEMBERS: usize = 50_000;
const HEADER: u64 = 60;

pub(super) fn read(input: &mut Input) -> Option<Binary> {
    let mut binary = Binary { format: Format::Archive, ..Binary::default() };
    let mut offset = 8;
    for _ in 0..MAX_MEMBERS {
        if offset >= input.len() {
            break;
        }
        let bytes = input.up_to(offset, HEADER + 20);
        let (header, start) = bytes.split_at_checked(HEADER as usize)?;
        let size: u64 = str::from_utf8(header.get(48..58)?).ok()?.trim().parse().ok()?;
        let body = offset + HEADER;
        (header.ends_with(b"`\n") && input.holds(body, size)).then_some(())?;
        offset = body + size + size % 2;

        // Indexes are named `/`, `//` or `/SYM64/`; `/123` is a member with a long name.
        if matches!(header, [b'/', next, ..] if !next.is_ascii_digit()) || size < 20 {
            continue;
        }
        let processor = match start {
            [0x7f, b'E', b'L', b'F', ..] => elf::processor(start),
            // Version 0 of this header is a short import: a symbol's name, then its DLL's.
            [0, 0, 0xff, 0xff, version, ..] => {
                if *version == 0 && binary.name.is_none() {
                    let names = input.up_to(body + 20, (size - 20).min(8192));
                    binary.name = string(&names, names.iter().position(|byte| *byte == 0)? + 1);
                }
                coff_processor(start, 6)
            }
            _ => coff_processor(start, 0),
        };
        binary.processor = binary.processor.or(processor);
    }
    Some(binary)
}

fn coff_processor(object: &[u8], offset: usize) -> Option<&'static str> {
    let processor = Processor::of_coff(number(object, offset, 2)? as u16);
    (processor.coff_machine != 0).then_some(processor.name)
}
