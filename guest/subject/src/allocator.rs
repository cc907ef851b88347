//! Keeps a few freed blocks of each small size, since Python frees most objects soon after it has made them.
//!
//! Every block comes from the C library and goes back to it once enough are kept, so the memory that a
//! program needs is what it would be without this, and at most 600 KiB more.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    ptr,
};

/// The C library's blocks are multiples of this, less a header.
const GRAIN: usize = 16;
const HEADER: usize = 4;
const ALIGNMENT: usize = 8;
const SIZES: usize = 24;
const KEPT_OF_A_SIZE: u32 = 128;

#[global_allocator]
static ALLOCATOR: Allocator =
    Allocator([const { Shelf { first: Cell::new(ptr::null_mut()), count: Cell::new(0) } }; SIZES]);

struct Allocator([Shelf; SIZES]);

/// Free blocks of one size. Each begins with the address of the next.
struct Shelf {
    first: Cell<*mut u8>,
    count: Cell<u32>,
}

// SAFETY: the subject has one thread.
unsafe impl Sync for Allocator {}

/// Which shelf serves `layout`, if any does.
fn shelf_of(layout: Layout) -> Option<usize> {
    Some((layout.size() + HEADER - 1) / GRAIN).filter(|&shelf| shelf < SIZES && layout.align() <= ALIGNMENT)
}

/// What the C library is asked for.
fn rounded(layout: Layout) -> Layout {
    let of_shelf = |shelf| Layout::from_size_align((shelf + 1) * GRAIN - HEADER, ALIGNMENT).ok();
    shelf_of(layout).and_then(of_shelf).unwrap_or(layout)
}

// SAFETY: `System` is always given the rounded layout, which holds the one that was asked for and an address.
// A block is on a shelf only between its release and its next use, and all on one shelf have one rounded layout.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match shelf_of(layout).map(|shelf| &self.0[shelf]) {
            Some(Shelf { first, count }) if count.get() > 0 => {
                count.set(count.get() - 1);
                first.replace(unsafe { first.get().cast::<*mut u8>().read() })
            }
            _ => unsafe { System.alloc(rounded(layout)) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match shelf_of(layout).map(|shelf| &self.0[shelf]) {
            Some(Shelf { first, count }) if count.get() < KEPT_OF_A_SIZE => {
                count.set(count.get() + 1);
                unsafe { block.cast::<*mut u8>().write(first.replace(block)) }
            }
            _ => unsafe { System.dealloc(block, rounded(layout)) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(rounded(layout)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let wanted = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        match (shelf_of(layout), shelf_of(wanted)) {
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(wanted);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
