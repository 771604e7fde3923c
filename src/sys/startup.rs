//! What the binary, but not the library, does before `main`.
#![allow(unsafe_code)]

#[cfg(release_artifact)]
mod no_unwinder;

/// Rust's runtime puts `/dev/null` in place of a closed standard stream. A prompt printed there would count as
/// delivered, so we get in first with a descriptor that cannot be written.
extern "C" fn hold_closed_streams() {
    for stream in 0..3 {
        // SAFETY: the calls take plain numbers and a constant string. `open` takes the lowest free number.
        unsafe {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/".as_ptr(), libc::O_RDONLY);
            }
        }
    }
}

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(
    target_os = "macos",
    unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
)]
static BEFORE_MAIN: extern "C" fn() = hold_closed_streams;
