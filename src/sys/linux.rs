//! What only Linux has: Landlock, subreapers and `/proc`.

use super::check;
use std::collections::HashMap;
use std::ffi::CStr;
use std::fs;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The release artifact that this build is, and the GitHub runner that can run it.
pub const RELEASE_TARGET: Option<(&str, &str)> =
    if cfg!(all(target_env = "musl", target_arch = "x86_64")) {
        Some(("x86_64-unknown-linux-musl", "ubuntu-latest"))
    } else if cfg!(all(target_env = "musl", target_arch = "aarch64")) {
        Some(("aarch64-unknown-linux-musl", "ubuntu-24.04-arm"))
    } else {
        None
    };

// From the kernel's `include/uapi/linux/landlock.h`.
const ASK_VERSION: u32 = 1;
const RULE_PATH_BENEATH: u32 = 1;
const WRITE_FILE: u64 = 1 << 1;
/// Bits 4 to 12: remove a folder or file, and make each of the seven kinds of entry.
const REMOVE_AND_MAKE: u64 = 0x1ff << 4;
const REFER: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
const FILE_RIGHTS: u64 = WRITE_FILE | TRUNCATE;
const FOLDER_RIGHTS: u64 = FILE_RIGHTS | REMOVE_AND_MAKE | REFER;
/// The first version that can stop truncation.
const OLDEST_ABI: libc::c_long = 3;

#[repr(C, packed)]
struct PathBeneath {
    allowed: u64,
    parent: RawFd,
}

/// The places where a confined process may write. Reading stays open.
pub struct Ruleset(OwnedFd);

impl Ruleset {
    /// Starts with nothing writable, or says why this machine cannot confine.
    pub fn new() -> Result<Ruleset, String> {
        let unavailable = |error| format!("Landlock is not available: {error}");
        // SAFETY: the version query takes no attributes.
        let abi = unsafe {
            libc::syscall(
                libc::SYS_landlock_create_ruleset,
                0usize,
                0usize,
                ASK_VERSION,
            )
        };
        if check(abi).map_err(unavailable)? < OLDEST_ABI {
            return Err(format!(
                "this kernel has Landlock ABI {abi}; ABI {OLDEST_ABI} (Linux 6.2) is needed"
            ));
        }
        let handled = FOLDER_RIGHTS;
        // SAFETY: the attribute structure may end after its first field, which is this 8-byte mask.
        let ruleset = unsafe {
            libc::syscall(
                libc::SYS_landlock_create_ruleset,
                &raw const handled,
                8usize,
                0u32,
            )
        };
        let ruleset = check(ruleset).map_err(unavailable)?;
        // SAFETY: the kernel has just given us this descriptor.
        Ok(Ruleset(unsafe { OwnedFd::from_raw_fd(ruleset as RawFd) }))
    }

    /// Allows writing at and below `path`.
    ///
    /// Rules attach to inodes, so other names for something guarded are passed over: symlinks, hard links, and
    /// mounts of the folders in `guarded` (device and inode numbers).
    pub fn allow(&self, path: &Path, guarded: &[(u64, u64)]) -> io::Result<()> {
        // musl counts `O_PATH` among the access modes, which `OpenOptions` would mask out.
        let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: `name` is a C string, and the new descriptor is ours alone.
        let place = unsafe {
            fs::File::from_raw_fd(check(libc::open(
                name.as_ptr(),
                libc::O_PATH | libc::O_NOFOLLOW | libc::O_CLOEXEC,
            ))?)
        };
        let about = place.metadata()?;
        if about.is_symlink()
            || (about.is_file() && about.nlink() > 1)
            || guarded.contains(&(about.dev(), about.ino()))
        {
            return Ok(());
        }
        let rule = PathBeneath {
            allowed: if about.is_dir() {
                FOLDER_RIGHTS
            } else {
                FILE_RIGHTS
            },
            parent: place.as_raw_fd(),
        };
        // SAFETY: `rule` has the kernel's layout and outlives the call.
        check(unsafe {
            libc::syscall(
                libc::SYS_landlock_add_rule,
                self.0.as_raw_fd(),
                RULE_PATH_BENEATH,
                &raw const rule,
                0u32,
            )
        })
        .map(drop)
    }

    /// The descriptor that a forked process must keep to use this ruleset.
    pub fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

/// Runs `work` in a child that borrows our memory, while we wait, until it calls `execve`. If it returns, the child ends.
///
/// # Safety
/// `work` must not allocate, lock or unwind.
pub(super) unsafe fn start_child(work: &dyn Fn()) -> io::Result<libc::pid_t> {
    extern "C" fn enter(work: *mut libc::c_void) -> libc::c_int {
        // SAFETY: the parent is suspended, so its reference is alive.
        unsafe { (*work.cast::<&dyn Fn()>())() };
        127
    }
    // Large enough for a signal handler too.
    let mut stack = [std::mem::MaybeUninit::<u128>::uninit(); 2048];
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child has the aligned `stack` to itself, and is done with it before this call returns.
    check(unsafe {
        libc::clone(
            enter,
            stack.as_mut_ptr_range().end.cast(),
            flags,
            (&raw const work).cast_mut().cast(),
        )
    })
}

/// Runs between fork and exec, so it must not allocate.
pub(super) fn prepare_child(ruleset: Option<RawFd>) -> io::Result<()> {
    // SAFETY: these calls take plain numbers.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        if let Some(ruleset) = ruleset {
            check(libc::prctl(
                libc::PR_SET_NO_NEW_PRIVS,
                1usize,
                0usize,
                0usize,
                0usize,
            ))?;
            check(libc::syscall(
                libc::SYS_landlock_restrict_self,
                ruleset,
                0u32,
            ))?;
        }
    }
    Ok(())
}

/// Makes orphaned descendants our children, so that none can slip away with `setsid`.
pub fn become_reaper() {
    // SAFETY: the call takes plain numbers.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize) };
}

/// Closes this process's memory to other processes of the same user, and renames it.
pub fn hide_process(name: &CStr) {
    // SAFETY: the calls take a plain number and a C string.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0usize);
        libc::prctl(libc::PR_SET_NAME, name.as_ptr());
    }
}

/// Closes descriptors `first..=last` in one call, if the kernel can.
pub(super) fn close_range(first: RawFd, last: RawFd) -> bool {
    // SAFETY: the caller never uses these descriptors again.
    unsafe { libc::syscall(libc::SYS_close_range, first, last, 0u32) == 0 }
}

/// Our descendants, leaving out those in our own session: a shell may have started them before it became us.
pub(super) fn descendants() -> Vec<libc::pid_t> {
    let us = std::process::id() as libc::pid_t;
    // Another PID namespace's `/proc` would name the wrong processes.
    if fs::read_link("/proc/self").ok() != Some(us.to_string().into()) {
        return Vec::new();
    }
    // SAFETY: the call takes a plain number.
    let our_session = unsafe { libc::getsid(0) };
    let mut children = HashMap::<_, Vec<_>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(pid) = entry
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok())
            && let Some((parent, session)) = parent_and_session(pid)
            && session != our_session
        {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut found = children.remove(&us).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    found
}

fn parent_and_session(pid: libc::pid_t) -> Option<(libc::pid_t, libc::pid_t)> {
    let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // After the name in brackets come the state, parent, group and session.
    let mut fields = str::from_utf8(line.rsplit(|byte| *byte == b')').next()?)
        .ok()?
        .split_whitespace();
    Some((fields.nth(1)?.parse().ok()?, fields.nth(1)?.parse().ok()?))
}

/// The path given to `execve`, which is known even where `/proc` is not mounted.
pub(super) fn started_as() -> &'static Path {
    // SAFETY: the kernel always supplies this entry, as a C string that lives as long as the process.
    let name = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const libc::c_char) };
    Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name.to_bytes()))
}
