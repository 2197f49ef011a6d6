//! The threads that help one session.
//!
//! A decoding step hands out hundreds of jobs of a few microseconds each, and a warm run must not allocate. rayon's
//! queue allocates as it goes, and its threads cannot be joined by the caller's own.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::error::{Result, over_limit};

/// How long a helper looks for the next job before it sleeps. Waking it takes about as long as a small job does.
const PATIENCE: Duration = Duration::from_micros(200);

/// Called once on each thread that joins in, with that thread's number.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Board {
    job: Option<Job<'static>>,
    asleep: usize,
    dismissed: bool,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

#[derive(Default)]
struct Shared {
    board: Mutex<Board>,
    wake: Condvar,
    /// How often the board has had news. It changes only under the lock.
    postings: AtomicUsize,
    /// The helpers that are within a job. It rises only under the lock.
    busy: AtomicUsize,
}

pub(super) struct Crew {
    shared: Arc<Shared>,
    helpers: Vec<JoinHandle<()>>,
}

impl Crew {
    pub(super) fn start(helpers: usize) -> Result<Self> {
        let mut crew = Self { shared: Arc::default(), helpers: Vec::new() };
        for number in 1..=helpers {
            let shared = crew.shared.clone();
            let helper = thread::Builder::new().name("melwright".into()).spawn(move || shared.help(number));
            crew.helpers.push(helper.map_err(|error| over_limit!("a thread could not be started: {error}"))?);
        }
        Ok(crew)
    }

    /// Runs the job on this thread as number 0, and on each helper that gets to it before it is done here.
    pub(super) fn run(&mut self, job: Job) {
        // SAFETY: the job is taken off the board below, and every helper has left it before this returns or unwinds.
        let posted = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        self.shared.post(|board| board.job = Some(posted));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| job(0)));
        self.shared.board().job = None;
        while self.shared.busy.load(Ordering::Acquire) > 0 {
            thread::yield_now();
        }
        let of_helper = self.shared.board().panic.take();
        if let Some(panic) = outcome.err().or(of_helper) {
            panic::resume_unwind(panic);
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.shared.post(|board| board.dismissed = true);
        self.helpers.drain(..).for_each(|helper| _ = helper.join());
    }
}

impl Shared {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, change: impl FnOnce(&mut Board)) {
        let mut board = self.board();
        change(&mut board);
        self.postings.fetch_add(1, Ordering::Relaxed);
        if board.asleep > 0 {
            self.wake.notify_all();
        }
    }

    fn help(&self, number: usize) {
        let mut seen = 0;
        loop {
            let (has_news, idle_since) = (|| self.postings.load(Ordering::Relaxed) != seen, Instant::now());
            while !has_news() && idle_since.elapsed() < PATIENCE {
                thread::yield_now();
            }
            let mut board = self.board();
            board.asleep += 1;
            board = self.wake.wait_while(board, |_| !has_news()).unwrap_or_else(PoisonError::into_inner);
            board.asleep -= 1;
            seen = self.postings.load(Ordering::Relaxed);
            if board.dismissed {
                return;
            }
            let Some(job) = board.job else { continue };
            self.busy.fetch_add(1, Ordering::Relaxed);
            drop(board);
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| job(number))) {
                self.board().panic = Some(panic);
            }
            self.busy.fetch_sub(1, Ordering::Release);
        }
    }
}
