//! Seeded choices and mutations, so that a failing property fails the same way again.

pub struct Random(pub u64);

impl Random {
    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound.max(1) as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// `bytes` with a few bytes or lines changed, lost, repeated or cut off.
    pub fn damage(&mut self, bytes: &[u8]) -> Vec<u8> {
        const SPLINTERS: [&[u8]; 12] = [
            b"\0",
            b"\xff",
            b"\r",
            b"\n",
            b"\"",
            b"'''",
            b"[",
            b"{",
            b"<",
            b"\\",
            "é".as_bytes(),
            b"99999999999999999999",
        ];
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(3) {
            let at = self.below(bytes.len());
            let start = bytes[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |it| it + 1);
            let end =
                bytes[at..].iter().position(|byte| *byte == b'\n').map_or(bytes.len(), |it| at + it + 1);
            match self.below(7) {
                0 => bytes.truncate(at),
                1 => bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << self.below(8)),
                2 => drop(bytes.drain(at..end.min(at + 1 + self.below(8)))),
                3 => drop(bytes.splice(at..at, self.pick(&SPLINTERS).iter().copied())),
                4 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
                _ => drop(bytes.drain(start..end)),
            }
        }
        bytes
    }
}
