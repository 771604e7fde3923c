//! The binary's allocator for small blocks: a free list for each power of two, fed from static memory first.
//!
//! musl's own starts with a dozen system calls and maps a page for each size, which would double an idle hook's work.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

const CHUNK_BYTES: usize = 256 << 10;
const SMALLEST: usize = 16;
const LARGEST: usize = 32 << 10;
const CHUNK: Layout = Layout::new::<Chunk>();

#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "it is reached through pointers")] [u8; CHUNK_BYTES]);

struct Lists {
    /// By the size's logarithm. A free block holds the address of the next.
    free: [*mut u8; LARGEST.ilog2() as usize + 1],
    /// The part of the newest chunk that has never been handed out.
    fresh: *mut u8,
    fresh_bytes: usize,
}

struct Arena {
    is_locked: AtomicBool,
    lists: UnsafeCell<Lists>,
}

static mut FIRST_CHUNK: Chunk = Chunk([0; CHUNK_BYTES]);

#[global_allocator]
static ARENA: Arena = Arena {
    is_locked: AtomicBool::new(false),
    lists: UnsafeCell::new(Lists {
        free: [null_mut(); _],
        fresh: (&raw mut FIRST_CHUNK).cast(),
        fresh_bytes: CHUNK_BYTES,
    }),
};

// SAFETY: `lists` is only reached under `is_locked`.
unsafe impl Sync for Arena {}

/// The size of the block that serves `layout`; `None` if it is the system's to serve.
fn block_size(layout: Layout) -> Option<usize> {
    (layout.size() <= LARGEST && layout.align() <= SMALLEST)
        .then(|| layout.size().max(SMALLEST).next_power_of_two())
}

impl Arena {
    fn with_lists<T>(&self, work: impl FnOnce(&mut Lists) -> T) -> T {
        while self.is_locked.swap(true, Ordering::Acquire) {
            std::hint::spin_loop();
        }
        // SAFETY: we hold the lock.
        let result = work(unsafe { &mut *self.lists.get() });
        self.is_locked.store(false, Ordering::Release);
        result
    }
}

// SAFETY: a block is in one list or with one owner. Chunks are aligned, and every size is a multiple of the alignment.
unsafe impl GlobalAlloc for Arena {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on; a listed block holds a link; `size` fresh bytes are left.
        unsafe {
            let Some(size) = block_size(layout) else {
                return System.alloc(layout);
            };
            self.with_lists(|lists| {
                let head = &mut lists.free[size.ilog2() as usize];
                if !head.is_null() {
                    return std::mem::replace(head, head.cast::<*mut u8>().read());
                }
                if lists.fresh_bytes < size {
                    let chunk = System.alloc(CHUNK);
                    if chunk.is_null() {
                        return chunk;
                    }
                    (lists.fresh, lists.fresh_bytes) = (chunk, CHUNK_BYTES);
                }
                let block = lists.fresh;
                (lists.fresh, lists.fresh_bytes) = (block.add(size), lists.fresh_bytes - size);
                block
            })
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `layout` says where the block came from, and each of ours has room for a link.
        unsafe {
            let Some(size) = block_size(layout) else {
                return System.dealloc(block, layout);
            };
            self.with_lists(|lists| {
                block.cast::<*mut u8>().write(std::mem::replace(
                    &mut lists.free[size.ilog2() as usize],
                    block,
                ))
            });
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of `layout` and a valid new size; old and new never overlap.
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            match (block_size(layout), block_size(resized)) {
                (None, None) => return System.realloc(block, layout, size),
                (old, new) if old == new => return block,
                _ => {}
            }
            let moved = self.alloc(resized);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
