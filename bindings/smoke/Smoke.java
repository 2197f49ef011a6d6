import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import melwright.*;
import melwright.calls.*;

/** Calls one build of the library from plain Java, and prints what it can do. */
public class Smoke {
    public static void main(String[] arguments) throws Exception {
        float[] samples = Audio.open(new File("assets/digits.wav")).getSamples();
        String text = Recipe.of(16_000, new Tf.Stft(2048, 512).periodic(false).padEnd(true), new Plain.Abs()).toJson();
        System.out.println(Spectrogram.compute(samples, Recipe.fromJson(text)));
        try {
            Recipe.preset("no such preset");
        } catch (MelwrightException.Invalid expected) {
            System.out.println("errors arrive");
        }
        // This storage does not exist, so Rust panics, and has to unwind with the libunwind that it was linked with.
        if (melwright.ffi.Jni.INSTANCE.finish(0, samples, 99, 0, 0) < 0) System.out.println("panics are caught");

        try (Model model = Model.fromFile(new File("assets/digits_ctc.pb")); Session session = model.session()) {
            session.setInputBytes("wav", Files.readAllBytes(Path.of("assets/digits.wav")));
            session.run();
            System.out.println("digits " + Arrays.toString(session.output("digits").longs()));
        } catch (MelwrightException.Unsupported refusal) {
            System.out.println(refusal.getMessage());
        }
        try (Model model = Model.fromFile(new File("tests/fixtures/formats/wake_word/model.onnx"))) {
            System.out.println("ONNX loads");
        } catch (MelwrightException.Unsupported refusal) {
            System.out.println(refusal.getMessage());
        }
        try {
            System.out.println(Bench.frontEndReport(0).contains("baseline") ? "the harness runs" : "");
        } catch (MelwrightException.Unsupported refusal) {
            System.out.println(refusal.getMessage());
        }
    }
}
