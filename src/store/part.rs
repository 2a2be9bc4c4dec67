//! A key or value within a record's text: the string, or else its number among
//! the long ones.

pub(super) const MAX_EMBEDDED: usize = 0x7F;
/// The length byte of a string that lives elsewhere. In every length byte, the
/// low seven bits count the bytes that the record itself holds.
pub(super) const LONG: u8 = 0x80 | size_of::<u32>() as u8;

/// Where a record keeps a key or value, counted from its first length byte.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) length_byte: u8,
    pub(super) start: usize,
}

impl Part {
    #[inline(always)]
    pub(super) fn end(self) -> usize {
        self.start + usize::from(self.length_byte) % (MAX_EMBEDDED + 1)
    }

    #[inline(always)]
    pub(super) fn long_number(self, text: &[u8]) -> Option<usize> {
        let number = || {
            text[self.start..]
                .first_chunk()
                .expect("a long string has a number")
        };
        (self.length_byte == LONG).then(|| u32::from_ne_bytes(*number()) as usize)
    }

    /// Writes length byte `which`, and the string too unless it is long.
    #[inline(always)]
    pub(super) fn write(self, text: &mut [u8], which: usize, string: &[u8]) {
        text[which] = self.length_byte;
        if self.length_byte != LONG {
            text[self.start..self.start + string.len()].copy_from_slice(string);
        }
    }

    pub(super) fn set_long_number(self, text: &mut [u8], number: usize) {
        text[self.start..self.end()].copy_from_slice(&(number as u32).to_ne_bytes());
    }
}

#[inline(always)]
pub(super) fn length_byte(string: &[u8]) -> u8 {
    match string.len() {
        len @ ..=MAX_EMBEDDED => len as u8,
        _ => LONG,
    }
}
