//! A JNI call returns only a number, so its failure waits here until Kotlin asks for it.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use super::numbers::int;
use crate::logic::{Failure, Result};

thread_local! {
    static LAST: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// Runs a JNI call. An error or a panic gives -1, and waits for [`take_last`].
pub fn guard(call: impl FnOnce() -> Result<usize>) -> i32 {
    let outcome = catch_unwind(AssertUnwindSafe(|| int(call()?))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::Panic(text.unwrap_or("a panic with no message").into()))
    });
    outcome.unwrap_or_else(|failure| {
        LAST.set(Some(failure));
        -1
    })
}

pub fn take_last() -> Option<Failure> {
    LAST.take()
}
