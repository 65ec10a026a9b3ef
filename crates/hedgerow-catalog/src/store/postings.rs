//! Lists of dataset ids in rising order, stored as the gaps between them, seven bits to a byte.

#[derive(Default)]
pub(super) struct Postings {
    pub bytes: Vec<u8>,
    last: u32,
}

impl Postings {
    /// Ids start at 1. Adding the latest one again does nothing.
    pub(super) fn add(&mut self, id: u32) {
        let mut gap = id.saturating_sub(self.last);
        self.last = id;
        while gap > 0 {
            let more = if gap > 0x7F { 0x80 } else { 0 };
            self.bytes.push((gap & 0x7F) as u8 | more);
            gap >>= 7;
        }
    }
}

pub(super) fn ids(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.split_inclusive(|byte| byte & 0x80 == 0).scan(0_u32, |id, gap| {
        *id = id
            .wrapping_add(gap.iter().rev().fold(0, |sum, byte| sum << 7 | u32::from(byte & 0x7F)));
        Some(*id)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_come_back_once_each() {
        let mut postings = Postings::default();
        for id in [1, 1, 128, 256, 16_640, u32::MAX] {
            postings.add(id);
        }
        assert_eq!(Vec::from_iter(ids(&postings.bytes)), [1, 128, 256, 16_640, u32::MAX]);
    }
}
