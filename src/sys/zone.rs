//! The machine's time zone.

/// Seconds that local time is ahead of UTC at `unix_seconds`.
pub fn local_offset(unix_seconds: i64) -> i64 {
    // SAFETY: all zeros is a valid `tm`, and both pointers outlive the call.
    unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&raw const unix_seconds, &raw mut local);
        local.tm_gmtoff
    }
}
