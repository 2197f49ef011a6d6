//! What a new length costs beside a repeated one: `cargo bench --bench lengths [MODEL…]`.
//!
//! Each model takes a WAV file or `[1, samples]`, and perhaps the number of samples. The clips are of 5 to 15 s.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use melwright::{Audio, DataType, Model, Result, Session};

const RATE: usize = 16_000;
const CLIPS: usize = 24;
const ROUNDS: usize = 30;

/// Setting the inputs counts too.
fn time(session: &mut Session, model: &Model, clip: &Audio, wav: &[u8]) -> Result<Duration> {
    let (samples, start) = (clip.samples(), Instant::now());
    for input in model.inputs() {
        match input.data_type {
            DataType::String => session.set_input_bytes(&input.name, wav),
            DataType::I64 => session.set_input(&input.name, &[1], &[samples.len() as i64]),
            _ => session.set_input(&input.name, &[1, samples.len()], samples),
        }?;
    }
    session.run().map(|()| start.elapsed())
}

fn main() -> Result<()> {
    let mut paths: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    paths.extend(paths.is_empty().then(|| "assets/digits_ctc.pb".into()));
    let (speech, mut random) = (Audio::open("assets/digits.wav")?, fastrand::Rng::with_seed(1));
    let mut clips = Vec::new();
    for _ in 0..CLIPS {
        let samples = speech.samples().iter().copied().cycle().take(random.usize(5 * RATE..15 * RATE));
        let clip = Audio::new(samples.collect(), RATE as u32);
        clips.push((clip.to_wav_bytes()?, clip));
    }
    for path in paths {
        let loading = Instant::now();
        let model = Model::from_file(&path)?;
        let (loading, mut session) = (loading.elapsed(), model.session());
        let mut best = [[Duration::MAX; 2]; CLIPS];
        for _ in 0..ROUNDS {
            for ((wav, clip), best) in clips.iter().zip(&mut best) {
                for best in best {
                    *best = time(&mut session, &model, clip, wav)?.min(*best);
                }
            }
        }
        let [new, repeated] = [0, 1].map(|run| best.iter().map(|both| both[run]).sum::<Duration>() / CLIPS as u32);
        let ratio = new.div_duration_f64(repeated);
        writeln!(
            io::stdout(),
            "{path}: loads in {loading:.1?}; new {new:.0?}, repeated {repeated:.0?}, {ratio:.2} times"
        )?;
    }
    Ok(())
}
