package melwright.jmh;

import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import melwright.Recipe;
import melwright.Spectrogram;
import melwright.SpectrogramStream;
import melwright.calls.Plain;
import melwright.calls.Tf;
import melwright.ffi.ArraysKt;
import melwright.ffi.GeneratedKt;
import org.jtransforms.fft.FloatFFT_1D;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** What the Kotlin API adds to Rust's time, and what it saves against a spectrogram written with JTransforms. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 4, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 30, time = 100, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public class Comparison {
    private static final int FRAME = 2048, HOP = 512, BINS = FRAME / 2 + 1, CHUNK = 160;

    private final float[] clip = new float[160_000];
    private final Spectrogram magnitudes = new Spectrogram(
            Recipe.of(16_000, new Tf.Stft(FRAME, HOP).periodic(false).padEnd(true), new Plain.Abs()));
    private final Spectrogram logMel = new Spectrogram(Recipe.of(
            16_000, new Tf.Stft(400, 160), new Plain.Abs(), new Plain.Square(),
            new Tf.LinearToMelWeightMatrix().numMelBins(80).numSpectrogramBins(257).sampleRate(16_000)
                    .lowerEdgeHertz(20).upperEdgeHertz(8000),
            new Plain.Log().floor(1e-10)));
    private final SpectrogramStream stream = logMel.stream();
    private final float[] out = new float[magnitudes.framesFor(clip.length) * BINS];
    private int offset;

    private final FloatFFT_1D fft = new FloatFFT_1D(FRAME);
    private final float[] window = new float[FRAME], frame = new float[FRAME];

    public Comparison() {
        Random random = new Random(1);
        for (int i = 0; i < clip.length; i++) clip[i] = random.nextFloat() - 0.5f;
        for (int i = 0; i < FRAME; i++) window[i] = (float) (0.5 - 0.5 * Math.cos(2 * Math.PI * i / (FRAME - 1)));
    }

    @Benchmark
    public int stft() {
        return magnitudes.computeInto(clip, out);
    }

    @Benchmark
    public int logMel() {
        return logMel.computeInto(clip, out);
    }

    @Benchmark
    public int push() {
        offset = (offset + CHUNK) % clip.length;
        return stream.push(clip, out, offset, CHUNK);
    }

    @Benchmark
    public float[] jtransforms() {
        for (int start = 0, row = 0; start < clip.length; start += HOP, row += BINS) {
            int length = Math.min(FRAME, clip.length - start);
            for (int i = 0; i < length; i++) frame[i] = clip[start + i] * window[i];
            java.util.Arrays.fill(frame, length, FRAME, 0);
            fft.realForward(frame);
            out[row] = Math.abs(frame[0]);
            out[row + BINS - 1] = Math.abs(frame[1]);
            for (int bin = 1; bin < BINS - 1; bin++) {
                float real = frame[2 * bin], imaginary = frame[2 * bin + 1];
                out[row + bin] = (float) Math.sqrt(real * real + imaginary * imaginary);
            }
        }
        return out;
    }

    /** The microseconds that the same library takes for the same clip, timed inside Rust. */
    private double rust(Spectrogram spectrogram, Integer chunk) throws Exception {
        double best = Double.MAX_VALUE;
        for (int round = 0; round < 30; round++) {
            long id = (Long) field(field(spectrogram, "peer"), "id");
            best = Math.min(best, GeneratedKt.benchClip(id, ArraysKt.toBytes(clip), chunk, 100) / 1e3);
        }
        return chunk == null ? best : best * chunk / clip.length;
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    public static void main(String[] arguments) throws Exception {
        Comparison it = new Comparison();
        float[] theirs = it.jtransforms().clone();
        it.stft();
        for (int i = 0; i < theirs.length; i++) {
            if (Math.abs(theirs[i] - it.out[i]) > 1e-3) throw new AssertionError("the two spectrograms differ at " + i);
        }
        Map<String, Double> rust = new HashMap<>();
        rust.put("stft", it.rust(it.magnitudes, null));
        rust.put("logMel", it.rust(it.logMel, null));
        rust.put("push", it.rust(it.logMel, CHUNK));
        rust.put("jtransforms", rust.get("stft"));
        OptionsBuilder options = new OptionsBuilder();
        options.addProfiler(GCProfiler.class).verbosity(VerboseMode.SILENT).shouldFailOnError(true);
        System.out.printf("%-12s %12s %12s %8s %12s%n", "", "JVM, us", "Rust, us", "ratio", "garbage, B");
        for (RunResult result : new Runner(options.build()).run()) {
            String name = result.getPrimaryResult().getLabel();
            double time = result.getPrimaryResult().getStatistics().getMin();
            double garbage = result.getSecondaryResults().get("gc.alloc.rate.norm").getScore();
            System.out.printf("%-12s %12.2f %12.2f %8.2f %12.2f%n", name, time, rust.get(name), time / rust.get(name), garbage);
        }
    }
}
