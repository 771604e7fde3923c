//! The users of this machine.

use std::ffi::CStr;

/// The user as whom we open files.
pub fn own_id() -> u32 {
    // SAFETY: the call takes no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

/// The login name of the user `id`, if it has one.
pub fn name(id: u32) -> Option<String> {
    let mut strings = [0; 4096];
    let mut found = std::ptr::null_mut();
    // SAFETY: all zeros is a valid `passwd`. Once it is filled in, its name is a C string inside `strings`.
    unsafe {
        let mut entry: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(
            id,
            &raw mut entry,
            strings.as_mut_ptr(),
            strings.len(),
            &raw mut found,
        );
        if found.is_null() {
            return None;
        }
        Some(CStr::from_ptr(entry.pw_name).to_string_lossy().into())
    }
}
