//! Moves this process and its future children into a loopback-only network namespace.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use keyless_config::print_diagnostic;

use super::self_command::build_self_command;

/// The `argv[0]` of the helper process that tests whether a namespace can be created.
pub const PROBE_NAME: &str = "keyless-network-probe";

/// Returns an error if the namespace cannot be created. A child process tests it, because `unshare` is irreversible.
pub fn check_available() -> Result<()> {
    let probe = build_self_command(PROBE_NAME)?.output()?;
    ensure!(probe.status.success(), "{}", String::from_utf8_lossy(&probe.stderr).trim());
    Ok(())
}

/// The `main` of the helper process.
pub(super) fn run_probe() -> ExitCode {
    enter_namespace().map_or_else(
        |error| {
            print_diagnostic!("{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Creates and enters the namespace. The process must have only one thread.
#[cfg(target_os = "linux")]
pub fn enter_namespace() -> Result<()> {
    use rustix::process::{getegid, geteuid};
    use rustix::thread::{UnshareFlags, unshare_unsafe};

    // SAFETY: only `UnshareFlags::FILES` is unsafe, and no caller passes it.
    let unshare = |flags| unsafe { unshare_unsafe(flags) };
    if unshare(UnshareFlags::NEWNET).is_err() {
        // An unprivileged process also needs a user namespace, which maps its uid and gid to themselves.
        let (uid, gid) = (geteuid().as_raw(), getegid().as_raw());
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNET).context("cannot create a user namespace")?;
        for (file, text) in [
            ("setgroups", "deny".to_owned()),
            ("uid_map", format!("{uid} {uid} 1")),
            ("gid_map", format!("{gid} {gid} 1")),
        ] {
            std::fs::write(format!("/proc/self/{file}"), text).context("cannot configure the user namespace")?;
        }
    }
    enable_loopback().context("cannot enable the loopback interface")
}

#[cfg(target_os = "linux")]
fn enable_loopback() -> std::io::Result<()> {
    use std::os::fd::AsRawFd;

    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::DGRAM, None)?;
    // SAFETY: all zeros is a valid `ifreq`, and it outlives the call that reads it.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

/// Returns an error, because only Linux has network namespaces.
#[cfg(not(target_os = "linux"))]
pub fn enter_namespace() -> Result<()> {
    None.context("only Linux has network namespaces")
}
