//! Ending cleanly on Ctrl-C, `kill` and a hangup, unless the caller has said to ignore them, as `nohup` does.

use anyhow::Result;

use crate::output::abandon;

/// Comes before any thread is started: threads inherit what is blocked.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn listen() -> Result<()> {
    use nix::sys::signal::{SigSet, Signal};

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let is_ignored = |signal: &Signal| mask.unwrap_or(0) >> (*signal as u32 - 1) & 1 == 1;
    // The handler takes all three, so those to ignore are blocked. A file size limit becomes an error of the write.
    let ignored = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM].into_iter().filter(is_ignored);
    SigSet::from_iter(ignored.chain([Signal::SIGXFSZ])).thread_block()?;
    Ok(ctrlc::set_handler(abandon)?)
}

/// Nothing here tells which signals are ignored, so if any is, all stay as they are.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub fn listen() -> Result<()> {
    match ctrlc::try_set_handler(abandon) {
        Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        other => Ok(other?),
    }
}
