//! The binary's allocator: static memory first, because musl's own starts with a dozen system calls.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const ARENA_BYTES: usize = 256 * 1024;
const ALIGNMENT: usize = 16;

#[repr(C, align(16))]
struct Arena {
    memory: UnsafeCell<[u8; ARENA_BYTES]>,
    used: AtomicUsize,
}

#[global_allocator]
static ARENA: Arena = Arena { memory: UnsafeCell::new([0; ARENA_BYTES]), used: AtomicUsize::new(0) };

// SAFETY: `used` hands each range of `memory` to one owner at a time.
unsafe impl Sync for Arena {}

impl Arena {
    fn offset_of(&self, block: *mut u8) -> Option<usize> {
        Some(block.addr().wrapping_sub(self.memory.get().addr())).filter(|offset| *offset < ARENA_BYTES)
    }
}

// SAFETY: blocks are aligned, disjoint and inside `memory`; all others come from and return to `System`.
unsafe impl GlobalAlloc for Arena {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size().next_multiple_of(ALIGNMENT);
        let grow = |used: usize| (layout.align() <= ALIGNMENT && size <= ARENA_BYTES - used).then(|| used + size);
        match self.used.fetch_update(SeqCst, SeqCst, grow) {
            Ok(offset) => self.memory.get().cast::<u8>().wrapping_add(offset),
            // SAFETY: the caller's promises about `layout` are passed on.
            Err(_) => unsafe { System.alloc(layout) },
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.offset_of(block) {
            // Only the newest block can be given back.
            Some(offset) => {
                let end = offset + layout.size().next_multiple_of(ALIGNMENT);
                let _ = self.used.compare_exchange(end, offset, SeqCst, SeqCst);
            }
            // SAFETY: a block outside the arena came from `System` with this layout.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of `layout` and a valid new size; old and new never overlap.
        unsafe {
            if self.offset_of(block).is_none() {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            }
            moved
        }
    }
}
