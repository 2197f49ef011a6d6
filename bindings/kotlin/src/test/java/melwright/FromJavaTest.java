package melwright;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** The jobs and inputs as Java reads them, with no coroutines. */
public class FromJavaTest {
    private final float[] samples = FixturesKt.bursts(6, 1, 4);

    @Test
    public void aReaderFeedsASegmenter() throws InterruptedException {
        PipelineSettings settings =
            PipelineSettings.preset("silero-vad").toBuilder().segments(new Segmentation().maxSpeech(30)).build();
        List<Segment> segments = new ArrayList<>();
        try (Model model = Model.fromFile(new File(FixturesKt.getJobsFolder(), "voice.onnx"));
            Segmenter segmenter = new Segmenter(model, settings, new Source(16_000));
            AudioReader reader = new Audio(samples, 16_000).asInput().open()) {
            for (AudioChunk chunk; (chunk = reader.read()) != null; ) {
                segments.addAll(segmenter.push(chunk.getSamples()));
            }
            segments.addAll(segmenter.finish());
        }
        assertEquals(2, segments.size());
        assertEquals(4, segments.get(1).getStart(), 0.1);
    }

    @Test
    public void longWorkTellsItsProgress() {
        List<Double> shares = new ArrayList<>();
        Enhancer enhancer = new Enhancer(FixturesKt.jobModel("denoiser"), PipelineSettings.preset("gtcrn"), 16_000);
        float[] sound = enhancer.compute(samples, new Cancellation(), shares::add);
        assertEquals(samples.length, sound.length);
        assertTrue(shares.contains(0.5));
    }
}
