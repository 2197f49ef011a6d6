//! Each live job on many hours of 48 kHz audio, as fast as it goes: `cargo bench --bench soak`. Linux only.
//!
//! It fails if a timestamp is off by a sample, if memory grows after the first tenth, or if a job that other threads
//! have cancelled, many times, gives other answers. It prints how ten times the audio compares in time.

mod jobs;

use std::{
    error::Error,
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use jobs::{Job, SOURCE_RATE};
use melwright::{Audio, Cancellation, ErrorKind};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CHUNKS_A_SECOND: usize = 100;
/// Reading the figure takes a few pages itself.
const SLACK_KILOBYTES: u64 = 256;
const CANCELLED_ROUNDS: usize = 200;

fn resident_kilobytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}

/// Speech, and then a pause as long.
fn recording() -> Result<Vec<i16>> {
    let speech = Audio::open("assets/digits.wav")?.resampled(SOURCE_RATE)?;
    let mut pcm: Vec<_> = speech.samples().iter().map(|sample| (sample * 4.0 * 32767.0) as i16).collect();
    pcm.resize(2 * pcm.len(), 0);
    Ok(pcm)
}

fn microphone(pcm: &[i16]) -> impl Iterator<Item = &[i16]> {
    pcm.chunks_exact(SOURCE_RATE as usize / CHUNKS_A_SECOND).cycle()
}

fn run_for_hours(name: &str, job: &mut Job, hours: usize, pcm: &[i16]) -> Result<()> {
    let (mut chunks, mut answers) = (microphone(pcm), 0u64);
    let (started, mut tenths) = (Instant::now(), Vec::with_capacity(10));
    for _ in 0..10 {
        for chunk in chunks.by_ref().take(hours * 360 * CHUNKS_A_SECOND) {
            job(Some(chunk), &mut |_| answers += 1)?;
        }
        tenths.push((started.elapsed().as_secs_f64(), resident_kilobytes()?));
    }
    job(None, &mut |_| answers += 1)?;
    let ((first_time, first_memory), (time, memory)) = (tenths[0], tenths[9]);
    println!(
        "{name:12} {hours} h, {answers} answers in {time:.1} s: {:.1} times the first tenth; \
         {first_memory} kB resident then, {memory} kB now",
        time / first_time
    );
    assert!(answers > 0 && tenths.iter().all(|(_, it)| *it <= first_memory + SLACK_KILOBYTES), "{tenths:?}");
    Ok(())
}

fn answers_of(job: &mut Job, pcm: &[i16]) -> melwright::Result<Vec<f64>> {
    let mut answers = Vec::new();
    for chunk in microphone(pcm).take(10 * CHUNKS_A_SECOND).map(Some).chain([None]) {
        job(chunk, &mut |answer| answers.push(answer))?;
    }
    Ok(answers)
}

fn cancel_often(job: &mut Job, cancellation: &Cancellation, pcm: &[i16]) -> Result<()> {
    let (wanted, mut random) = (answers_of(job, pcm)?, fastrand::Rng::with_seed(1));
    let mut memory = 0;
    for round in 0..CANCELLED_ROUNDS {
        let (delay, has_stopped) = (Duration::from_micros(random.u64(..3000)), AtomicBool::new(false));
        let error = thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(delay);
                cancellation.cancel();
                has_stopped.store(true, Relaxed);
            });
            loop {
                let was_cancelled = has_stopped.load(Relaxed);
                match answers_of(job, pcm) {
                    Ok(_) => assert!(!was_cancelled, "it ran on"),
                    Err(error) => break error,
                }
            }
        });
        cancellation.reset();
        assert!(error.kind() == ErrorKind::Cancelled && answers_of(job, pcm)? == wanted, "round {round}: {error}");
        if round == CANCELLED_ROUNDS / 10 {
            memory = resident_kilobytes()?;
        }
    }
    assert!(resident_kilobytes()? <= memory + SLACK_KILOBYTES, "memory grew with cancelling");
    Ok(())
}

fn main() -> Result<()> {
    let (pcm, cancellation) = (recording()?, Cancellation::new());
    for (name, hours, mut job) in jobs::all(&cancellation)? {
        run_for_hours(name, &mut job, hours, &pcm)?;
        cancel_often(&mut job, &cancellation, &pcm)?;
        thread::spawn(move || drop(job)).join().map_err(|_| "dropping it on another thread failed")?;
    }
    Ok(())
}
