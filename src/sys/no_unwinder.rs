//! Keeps the stack unwinder and std's debug-information reader out of the release artifacts.
//!
//! They would be a quarter of the file, and of no use: a panic aborts, and a stripped binary has no names to print.
//! Once the stack walk is known to find no frames, link-time optimisation drops all that would look at them.
//! The names are private to std, which is why the release workflow pins its toolchain.

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Backtrace(_visit: *const (), _context: *mut ()) -> std::ffi::c_int {
    const END_OF_STACK: std::ffi::c_int = 5;
    END_OF_STACK
}

/// std refers to these, and calls them only for a frame being walked or unwound.
macro_rules! never_called {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ! {
            std::process::abort()
        }
    )*};
}

never_called! {
    _Unwind_FindEnclosingFunction _Unwind_GetCFA _Unwind_GetDataRelBase _Unwind_GetIP _Unwind_GetIPInfo
    _Unwind_GetLanguageSpecificData _Unwind_GetRegionStart _Unwind_GetTextRelBase _Unwind_Resume _Unwind_SetGR
    _Unwind_SetIP
}
