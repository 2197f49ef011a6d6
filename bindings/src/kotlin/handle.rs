//! The objects that Kotlin owns. Calls find them by an id that is never reused, so none can touch freed memory.

use std::{
    any::{Any, type_name},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError,
        atomic::{AtomicI64, Ordering},
    },
};

use crate::logic::{Failure, Result};

type Object = Arc<dyn Any + Send + Sync>;

/// In order of id.
static OPEN: RwLock<Vec<(i64, Object)>> = RwLock::new(Vec::new());

/// Keeps an object open until Kotlin closes or collects this. A call that is under way then still runs to its end.
#[derive(uniffi::Object)]
pub struct Handle {
    id: i64,
}

#[uniffi::export]
impl Handle {
    fn id(&self) -> i64 {
        self.id
    }
}

impl Handle {
    pub fn open(object: impl Any + Send + Sync) -> Arc<Self> {
        static NEXT: AtomicI64 = AtomicI64::new(1);
        let object = Arc::new(object);
        let mut open = OPEN.write().unwrap_or_else(PoisonError::into_inner);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        open.push((id, object));
        Arc::new(Self { id })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let mut open = OPEN.write().unwrap_or_else(PoisonError::into_inner);
        let entry = position(&open, self.id).map(|index| open.remove(index));
        // Freeing a model takes a while, and an audio thread may be waiting for the lock.
        drop(open);
        drop(entry);
    }
}

fn position(open: &[(i64, Object)], id: i64) -> Option<usize> {
    open.binary_search_by_key(&id, |(id, _)| *id).ok()
}

pub fn find<T: Any + Send + Sync>(id: i64) -> Result<Arc<T>> {
    let open = OPEN.read().unwrap_or_else(PoisonError::into_inner);
    let object = position(&open, id).and_then(|index| open[index].1.clone().downcast().ok());
    object.ok_or_else(|| misuse(type_name::<T>(), "is closed"))
}

/// Calls an object that serves one thread at a time. A second thread is refused, and never waits.
pub fn exclusively<T: Any + Send, R>(id: i64, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
    call(&mut *lock(&*find::<Mutex<T>>(id)?)?)
}

fn lock<T>(object: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    object.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => misuse(type_name::<T>(), "is in use by another thread: give each thread its own"),
        TryLockError::Poisoned(_) => misuse(type_name::<T>(), "failed inside an earlier call: make a new one"),
    })
}

/// Kotlin's classes are named as Rust's types are.
#[cold]
fn misuse(type_path: &str, problem: &str) -> Failure {
    let name = type_path.rsplit(':').next().unwrap_or_default().trim_end_matches('>');
    Failure::State(format!("this {name} {problem}"))
}
