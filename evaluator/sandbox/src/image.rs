//! Snapshots of the subject's memory.
//!
//! An image is a stack of file ranges, mapped privately over the guest's memory: the snapshot in
//! Probate's own executable, then the pages that the import changed, in a file that exists only in
//! memory. What a probe writes lands in private copies of those pages, and the kernel says which they
//! are. Overwriting or dropping the copies is the whole way back, and leaves nothing for the next
//! probe to find.
#![allow(unsafe_code)]

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt, sync::Arc};

use rustix::mm::{MapFlags, ProtFlags};

use crate::{
    embedded::{self, Embedded},
    engine::{self, Shared},
};

/// Changed pages this close together share a mapping. Fewer mappings are faster to set up and to drop.
const GAP_BYTES: usize = 64 << 10;

/// Private pages beyond this many bytes are dropped, and not overwritten.
const KEPT_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub struct Image {
    len: usize,
    /// A later one covers an earlier one.
    layers: Vec<Layer>,
}

#[derive(Clone)]
struct Layer {
    place: Range<usize>,
    file: Arc<File>,
    offset: u64,
}

impl Image {
    /// Python, just started.
    pub fn base() -> wasmtime::Result<&'static Self> {
        static BASE: Shared<Image> = Shared::new();
        engine::once(&BASE, || {
            let Embedded { snapshot, snapshot_offset, .. } = *embedded::get();
            let (file, offset) = match system::find_in_executable(snapshot) {
                Some(found) => found,
                None => {
                    let file = system::memory_file()?;
                    file.write_all_at(snapshot, 0)?;
                    (file, 0)
                }
            };
            let place = snapshot_offset..snapshot_offset + snapshot.len();
            Ok(Self { len: place.end, layers: vec![Layer { place, file: Arc::new(file), offset }] })
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The image of `memory`, which began as this one.
    pub fn capture(&self, memory: &[u8]) -> io::Result<Self> {
        let file = Arc::new(system::memory_file()?);
        // Below the snapshot is the stack, which holds nothing between calls.
        let heap = embedded::get().snapshot_offset..memory.len();
        let mut places: Vec<Range<usize>> = Vec::new();
        for page in system::changed_pages(memory, heap.clone()).unwrap_or_else(|| vec![heap]) {
            match places.last_mut() {
                Some(last) if page.start - last.end <= GAP_BYTES => last.end = page.end,
                _ => places.push(page),
            }
        }
        let mut layers = self.layers.clone();
        for place in places {
            let offset = place.start as u64;
            file.write_all_at(&memory[place.clone()], offset)?;
            layers.push(Layer { place, file: file.clone(), offset });
        }
        Ok(Self { len: memory.len(), layers })
    }

    /// Makes `memory` hold this image, whatever it held before. It has to be a whole guest memory.
    pub fn map_over(&self, memory: &mut [u8]) -> io::Result<()> {
        assert_eq!(memory.len(), self.len);
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
        // SAFETY: a guest memory is whole pages that Wasmtime mapped for it alone and will unmap as one
        // range. We hold the only reference, and leave it readable and writable, as it was.
        unsafe { rustix::mm::mmap_anonymous(memory.as_mut_ptr().cast(), memory.len(), access, flags) }?;
        for Layer { place, file, offset } in &self.layers {
            let pages = &mut memory[place.clone()];
            // SAFETY: as above. The file holds the whole range, and nothing writes to it any more.
            unsafe {
                rustix::mm::mmap(pages.as_mut_ptr().cast(), pages.len(), access, flags, file, *offset)
            }?;
        }
        Ok(())
    }

    /// Undoes every write to `memory` since this image was mapped over it, by overwriting the private
    /// pages. The next probe will write to much the same ones, and a fault costs many times a copy.
    pub fn restore(&self, memory: &mut [u8]) -> io::Result<()> {
        let changed = system::changed_pages(memory, 0..memory.len());
        let Some(runs) = changed.filter(|runs| runs.iter().map(Range::len).sum::<usize>() <= KEPT_BYTES)
        else {
            return self.release(memory);
        };
        for run in runs {
            let overlap = |layer: &Layer| layer.place.start.max(run.start)..layer.place.end.min(run.end);
            // Nothing beneath the last layer that covers the whole run shows.
            let covering = self.layers.iter().rposition(|layer| overlap(layer) == run);
            if covering.is_none() {
                memory[run.clone()].fill(0);
            }
            for layer in
                self.layers[covering.unwrap_or(0)..].iter().filter(|layer| !overlap(layer).is_empty())
            {
                let place = overlap(layer);
                let offset = layer.offset + (place.start - layer.place.start) as u64;
                layer.file.read_exact_at(&mut memory[place], offset)?;
            }
        }
        Ok(())
    }

    /// The same, by dropping the private pages.
    pub fn release(&self, memory: &mut [u8]) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if memory.len() == self.len {
            let advice = rustix::mm::Advice::LinuxDontNeed;
            // SAFETY: we hold the only reference. Private pages revert to their file, or to zero.
            return Ok(unsafe { rustix::mm::madvise(memory.as_mut_ptr().cast(), memory.len(), advice) }?);
        }
        self.map_over(memory)
    }
}

/// Asks for large pages beneath a heap that begins at `start`. A parser fills its heap once, from the
/// bottom up, and would otherwise spend a third of its time in page faults. It is only advice.
pub fn expect_growth(memory: &[u8], start: usize) {
    #[cfg(target_os = "linux")]
    {
        let heap = memory.as_ptr().wrapping_add(start).cast_mut().cast();
        // SAFETY: the range lies in the 4 GiB that Wasmtime reserved for this memory, and the advice changes no byte.
        let _ = unsafe { rustix::mm::madvise(heap, 1 << 30, rustix::mm::Advice::LinuxHugepage) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (memory, start);
}

#[cfg(target_os = "linux")]
mod system {
    use std::{fs::File, io, ops::Range, os::unix::fs::FileExt};

    use rustix::fs::{MemfdFlags, memfd_create};

    pub fn memory_file() -> io::Result<File> {
        Ok(memfd_create("probate", MemfdFlags::CLOEXEC)?.into())
    }

    /// The running executable, and where in it `embedded` lies. There is none to be had without `/proc`.
    pub fn find_in_executable(embedded: &'static [u8]) -> Option<(File, u64)> {
        let address = embedded.as_ptr().addr() as u64;
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let maps = std::fs::read("/proc/self/maps").ok()?;
        let (offset, inode) = String::from_utf8_lossy(&maps).lines().find_map(|line| {
            let fields: Vec<_> = line.split_whitespace().collect();
            let (start, end) = fields.first()?.split_once('-')?;
            (hex(start)?..hex(end)?).contains(&address).then_some(())?;
            Some((hex(fields.get(2)?)? + address - hex(start)?, fields.get(4)?.parse::<u64>().ok()?))
        })?;
        // Started through the dynamic loader, `exe` is the loader.
        let executable = File::open("/proc/self/exe").ok()?;
        (rustix::fs::fstat(&executable).ok()?.st_ino == inode).then_some((executable, offset))
    }

    /// The runs of pages within `range` that are private copies, by the kernel's `pagemap`.
    pub fn changed_pages(memory: &[u8], range: Range<usize>) -> Option<Vec<Range<usize>>> {
        const PRESENT: u64 = 1 << 63;
        const SWAPPED: u64 = 1 << 62;
        const OF_A_FILE: u64 = 1 << 61;
        let page = rustix::param::page_size();
        let mut entries = vec![0; range.len() / page * 8];
        let first = (memory.as_ptr().addr() + range.start) / page;
        File::open("/proc/self/pagemap").ok()?.read_exact_at(&mut entries, first as u64 * 8).ok()?;
        let flags = entries.as_chunks().0.iter().map(|entry| u64::from_ne_bytes(*entry));
        let changed = range
            .step_by(page)
            .zip(flags)
            .filter(|(_, it)| it & (PRESENT | SWAPPED) != 0 && it & OF_A_FILE == 0);
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (start, _) in changed {
            match runs.last_mut() {
                Some(last) if last.end == start => last.end += page,
                _ => runs.push(start..start + page),
            }
        }
        // Any request changes something. An emulated `pagemap` that reports nothing is not believed.
        Some(runs).filter(|runs| !runs.is_empty())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::{fs::File, io, ops::Range};

    pub fn memory_file() -> io::Result<File> {
        tempfile::tempfile()
    }

    pub fn find_in_executable(_: &'static [u8]) -> Option<(File, u64)> {
        None
    }

    pub fn changed_pages(_: &[u8], _: Range<usize>) -> Option<Vec<Range<usize>>> {
        None
    }
}
