//! Process start-up, for the binary only.
//!
//! An idle hook is mostly start-up, so this replaces Rust's runtime set-up with the parts we need.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: these calls take plain numbers and a constant string.
    unsafe {
        // A closed pipe or a file-size limit must be an error that we can report.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        // Inherited as ignored, this would discard our children's exit codes.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        for stream in 0..3 {
            // Keep our own files off a closed stream's number. Read-only, so that printing still fails.
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/".as_ptr(), libc::O_RDONLY);
            }
        }
    }
    let arguments = (1..count as usize).map(|index| {
        // SAFETY: the C runtime passes `count` strings that live as long as the process.
        OsStr::from_bytes(unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes()).to_owned()
    });
    routines::main(&arguments.collect::<Vec<_>>()).into()
}

const ARENA_BYTES: usize = 256 * 1024;
const ALIGNMENT: usize = 16;

/// Serves the first allocations from static memory, because musl's allocator starts with a dozen system calls.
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
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size().next_multiple_of(ALIGNMENT);
        let grow = |used: usize| (layout.align() <= ALIGNMENT && size <= ARENA_BYTES - used).then(|| used + size);
        match self.used.fetch_update(SeqCst, SeqCst, grow) {
            Ok(offset) => self.memory.get().cast::<u8>().wrapping_add(offset),
            // SAFETY: the caller's promises about `layout` are passed on.
            Err(_) => unsafe { System.alloc(layout) },
        }
    }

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
