//! What only Linux has: subreapers, `clone` and `/proc`.

use super::{Mount, check};
use std::collections::HashMap;
use std::ffi::{CStr, CString, OsStr};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The release artifact that this build is.
pub const RELEASE_TARGET: Option<&str> = if cfg!(all(target_env = "musl", target_arch = "x86_64")) {
    Some("x86_64-unknown-linux-musl")
} else if cfg!(all(target_env = "musl", target_arch = "aarch64")) {
    Some("aarch64-unknown-linux-musl")
} else {
    None
};

const OWN_IMAGE: &str = "/proc/self/exe";

/// Runs `work` in a child that borrows our memory, while we wait, until it calls `execve`. If it returns, the child ends.
///
/// # Safety
/// `work` must not allocate, lock or unwind, and signals must be blocked.
pub(super) unsafe fn start_child(work: &dyn Fn()) -> io::Result<libc::pid_t> {
    extern "C" fn enter(work: *mut libc::c_void) -> libc::c_int {
        // SAFETY: the parent is suspended, so its reference is alive.
        unsafe { (*work.cast::<&dyn Fn()>())() };
        127
    }
    let mut stack = [std::mem::MaybeUninit::<u128>::uninit(); 2048];
    let stack_top = stack.as_mut_ptr_range().end.cast();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child has the aligned `stack` to itself, and is done with it before this call returns.
    check(unsafe { libc::clone(enter, stack_top, flags, (&raw const work).cast_mut().cast()) })
}

pub(super) fn die_with_parent() {
    // SAFETY: the call takes plain numbers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
}

pub(super) fn last_signal() -> libc::c_int {
    libc::SIGRTMAX()
}

/// Makes orphaned descendants our children, so that none can slip away with `setsid`.
pub fn become_reaper() {
    // SAFETY: the call takes plain numbers.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize) };
}

/// Closes this process's memory to other processes of the same user, and renames it.
pub fn hide(name: &CStr) {
    // SAFETY: the calls take a plain number and a C string.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0usize);
        libc::prctl(libc::PR_SET_NAME, name.as_ptr());
    }
}

pub(super) fn is_only_thread() -> bool {
    // A folder has two links, and one more for each subfolder.
    fs::metadata("/proc/self/task").is_ok_and(|about| about.nlink() == 3)
}

pub(super) fn own_path() -> io::Result<PathBuf> {
    let Ok(path) = std::env::current_exe() else {
        // Without `/proc`, there is still the path that was given to `execve`.
        // SAFETY: the kernel always supplies this entry, as a C string that lives as long as the process.
        let name =
            unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const libc::c_char) };
        return Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize();
    };
    let name = path.as_os_str().as_bytes();
    Ok(OsStr::from_bytes(name.strip_suffix(b" (deleted)").unwrap_or(name)).into())
}

pub(super) fn own_image() -> io::Result<PathBuf> {
    if Path::new(OWN_IMAGE).exists() {
        Ok(OWN_IMAGE.into())
    } else {
        own_path()
    }
}

/// The fields of `/proc/PID/stat` that we use.
struct Stat {
    process: libc::pid_t,
    is_suspended: bool,
    parent: libc::pid_t,
    session: libc::pid_t,
}

fn stat(process: &str) -> Option<Stat> {
    let line = fs::read(format!("/proc/{process}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    // After the name in brackets come the state, parent, group and session.
    let mut fields = line.rsplit(')').next()?.split_whitespace();
    Some(Stat {
        process: line.split(' ').next()?.parse().ok()?,
        is_suspended: fields.next()? == "T",
        parent: fields.next()?.parse().ok()?,
        session: fields.nth(1)?.parse().ok()?,
    })
}

/// Whether `process` was suspended, as by Ctrl-Z.
pub fn is_suspended(process: u32) -> bool {
    stat(&process.to_string()).is_some_and(|stat| stat.is_suspended)
}

/// Our descendants, leaving out those in our own session: a shell may have started them before it became us.
pub(super) fn descendants() -> Vec<libc::pid_t> {
    let Some(us) = stat("self") else {
        return Vec::new();
    };
    let mut children = HashMap::<_, Vec<_>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(other) = stat(&entry.file_name().to_string_lossy())
            && other.session != us.session
        {
            children
                .entry(other.parent)
                .or_default()
                .push(other.process);
        }
    }
    let mut found = children.remove(&us.process).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    if us.process as u32 == std::process::id() {
        return found;
    }
    // This `/proc` belongs to an outer PID namespace, whose numbers are not the ones that `kill` takes.
    let Some(depth) = namespace_ids(us.process).len().checked_sub(1) else {
        return Vec::new();
    };
    found
        .into_iter()
        .filter_map(|process| namespace_ids(process).get(depth).copied())
        .collect()
}

/// A process's number in each of its PID namespaces, outermost first.
fn namespace_ids(process: libc::pid_t) -> Vec<libc::pid_t> {
    let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let ids = status
        .lines()
        .find_map(|line| line.strip_prefix("NSpid:"))
        .unwrap_or_default();
    ids.split_whitespace()
        .filter_map(|id| id.parse().ok())
        .collect()
}

/// What is mounted where, in the order of mounting.
pub fn mounts() -> Vec<Mount> {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let path = |field: &str| PathBuf::from(field.replace("\\040", " ").replace("\\134", "\\"));
    let mut mounts = Vec::new();
    for line in String::from_utf8_lossy(&table).lines() {
        let mut fields = line.split(' ').skip(2);
        if let (Some(device), Some(root), Some(place)) =
            (fields.next(), fields.next(), fields.next())
        {
            mounts.push(Mount {
                device: device.into(),
                root: path(root),
                place: path(place),
            });
        }
    }
    mounts
}

/// When `path` was made, if its file system knows. With musl, std cannot tell.
pub fn birth_time(path: &Path) -> Option<SystemTime> {
    // From statx(2): the structure is 32 words long. It starts with the mask, and has the birth time at word 10.
    const BIRTH: u32 = 0x800;
    let name = CString::new(path.as_os_str().as_bytes()).ok()?;
    let mut answer = [0u64; 32];
    // SAFETY: `name` is a C string, and `answer` has the size and alignment of the kernel's structure.
    check(unsafe {
        libc::syscall(
            libc::SYS_statx,
            libc::AT_FDCWD,
            name.as_ptr(),
            libc::AT_SYMLINK_NOFOLLOW,
            BIRTH,
            answer.as_mut_ptr(),
        )
    })
    .ok()?;
    let is_known = answer[0] as u32 & BIRTH != 0;
    let age = Duration::from_secs(answer[10])
        .checked_add(Duration::from_nanos(u64::from(answer[11] as u32)))?;
    UNIX_EPOCH.checked_add(age).filter(|_| is_known)
}

/// Whether the kernel meets no symlink in `path`, as far as that exists. `false` if it cannot tell.
pub fn is_free_of_symlinks(path: &Path) -> bool {
    let Ok(name) = CString::new(path.as_os_str().as_bytes()) else {
        return false;
    };
    // From openat2(2): the flags, the mode and how to resolve. `O_PATH` opens no device or named pipe.
    let how = [
        (libc::O_PATH | libc::O_CLOEXEC) as u64,
        0,
        libc::RESOLVE_NO_SYMLINKS,
    ];
    // SAFETY: `name` is a C string, `how` has the kernel's layout, and the descriptor that we close is new.
    let opened = unsafe {
        check(libc::syscall(
            libc::SYS_openat2,
            libc::AT_FDCWD,
            name.as_ptr(),
            how.as_ptr(),
            size_of_val(&how),
        ))
        .map(|descriptor| libc::close(descriptor as libc::c_int))
    };
    opened.is_ok() || opened.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}
