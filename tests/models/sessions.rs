//! What a session promises: the same answer on any thread, and no allocation while shapes stay the same.

use melwright::{Cancellation, ErrorKind, Model, ModelOptions};

use crate::{SPOKEN, allocations::allocations, assert_error, builder, clip, digits, fixture};

#[test]
fn later_runs_do_not_allocate() {
    let names = ["mfcc_cnn", "bidirectional_lstm", "stacked_gru", "attention", "unet_denoiser", "gated_by_loudness"];
    for (name, fuse) in names.into_iter().flat_map(|name| [(name, true), (name, false)]) {
        let mut session = ModelOptions::new().fuse(fuse).load_file(fixture(&format!("{name}.pb"))).unwrap().session();
        let mut run = |level: f32| {
            allocations(|| {
                session.set_input("audio", &[1, 3000], &[level; 3000]).unwrap();
                session.run().unwrap();
                session.output("Identity").unwrap().values::<f32>().unwrap();
            })
        };
        assert!(run(0.1) > 0);
        assert_eq!([run(0.15), run(0.2)], [0, 0], "{name}, fuse {fuse}");
    }
}

#[test]
fn threads_share_one_model() {
    let (model, wav) = (digits(ModelOptions::new()).unwrap(), clip());
    std::thread::scope(|scope| {
        for mut session in (0..16).map(|_| model.session()) {
            let wav = &wav;
            scope.spawn(move || {
                session.set_input_bytes("wav", wav).unwrap();
                session.run().unwrap();
                assert_eq!(
                    session.output("digits").unwrap().to_ndarray::<i64>().unwrap(),
                    ndarray::arr2(&[SPOKEN]).into_dyn()
                );
            });
        }
    });
}

#[test]
fn a_fetched_tensor_can_be_fed_for_the_rest_of_the_graph() {
    let mut first = digits(ModelOptions::new().outputs(["Abs", "logits"])).unwrap().session();
    first.set_input_bytes("wav", &clip()).unwrap();
    first.run().unwrap();
    let (spectrum, wanted) = (first.output("Abs").unwrap(), first.output("logits").unwrap().values::<f32>().unwrap());
    let mut second = digits(ModelOptions::new().inputs(["Abs"]).outputs(["logits"])).unwrap().session();
    assert_eq!(
        second.model().inputs().iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["Abs: float32 [1, ?, 1025]"]
    );
    second.set_input("Abs", spectrum.shape(), spectrum.values::<f32>().unwrap()).unwrap();
    second.run().unwrap();
    assert_eq!(second.output("logits").unwrap().values::<f32>().unwrap(), wanted);
}

/// The lengths lie around the edges of frames, and far past those that loading probes.
#[test]
fn fused_equals_unfused_at_any_length() {
    let mut random = fastrand::Rng::with_seed(2);
    let samples: Vec<_> = (0..120_000).map(|_| random.f32() - 0.5).collect();
    for name in ["mfcc_cnn", "causal_tcn", "two_resolutions", "framed_by_hand", "at_most_300_frames", "unet_denoiser"] {
        let load = |fuse| {
            ModelOptions::new().fuse(fuse).load_file(fixture(&format!("{name}.pb"))).map(|model: Model| model.session())
        };
        let mut sessions = [load(true).unwrap(), load(false).unwrap()];
        for length in [0, 1, 119, 120, 299, 300, 301, 639, 640, 1000, random.usize(..9000), 120_000] {
            let [fused, unfused] = sessions.each_mut().map(|session| {
                session.set_input("audio", &[1, length], &samples[..length]).unwrap();
                session.run().ok().map(|()| session.output("Identity").unwrap().to_ndarray::<f32>().unwrap().to_owned())
            });
            assert_eq!(fused.as_ref().map(|it| it.shape()), unfused.as_ref().map(|it| it.shape()), "{name}, {length}");
            let close = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-3 || (a.is_nan() && b.is_nan());
            assert!(fused.iter().flatten().zip(unfused.iter().flatten()).all(close), "{name}, {length}");
            assert!(fused.is_some() || length < 1000, "{name}, {length}");
        }
    }
}

#[test]
fn another_thread_can_cancel_a_run_and_the_session_stays_usable() {
    let graph = builder::Builder::default().input("start", builder::INT32, &[]).input("end", builder::INT32, &[]);
    let options = ModelOptions::new().outputs(["count"]).loop_limit(u64::MAX);
    let mut session = options.load_bytes(&graph.counting_loop("start", "end").0).unwrap().session();
    let cancellation = Cancellation::new();
    session.set_cancellation(cancellation.clone());
    session.set_input("start", &[], &[0]).unwrap();
    session.set_input("end", &[], &[i32::MAX]).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            cancellation.cancel();
        });
        assert_error(session.run(), ErrorKind::Cancelled, &["cancelled"]);
    });
    cancellation.reset();
    session.set_input("end", &[], &[7]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("count").unwrap().values::<i32>().unwrap(), [7]);
}

#[test]
fn the_number_of_threads_is_checked() {
    assert_error(digits(ModelOptions::new().threads(0)), ErrorKind::Invalid, &["threads"]);
    assert_error(digits(ModelOptions::new().threads(65)), ErrorKind::Limit, &["threads", "64"]);
}
