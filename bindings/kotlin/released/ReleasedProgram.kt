package melwright.released

import kotlinx.coroutines.flow.count
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.runBlocking
import melwright.Audio
import melwright.Detection
import melwright.InverseStft
import melwright.MelwrightException
import melwright.Model
import melwright.ModelOptions
import melwright.Pipeline
import melwright.PipelineSettings
import melwright.Recipe
import melwright.Spectrogram
import melwright.calls.Librosa
import melwright.calls.Plain
import melwright.calls.Tf
import melwright.features
import melwright.predictions
import java.io.File

/** What an app wrote against the first release. The tests run the jar that `record` made of it then. */
object ReleasedProgram {
    fun run(): String {
        val samples = Audio.open(File("assets/digits.wav")).samples
        features(samples)
        predictions(samples)
        check(runCatching { Recipe.preset("none") }.exceptionOrNull() is MelwrightException.Invalid)
        Model.fromFile(File("assets/digits_ctc.pb")).session().use { session ->
            session.setInputBytes("wav", File("assets/digits.wav").readBytes())
            session.run()
            return "digits ${session.output("digits").longs().toList()}"
        }
    }

    private fun features(samples: FloatArray) {
        val spectrogram = Spectrogram(Recipe.of(16_000, Tf.Stft(400, 160).periodic(false), Plain.Abs()))
        val late = spectrogram.compute(samples.copyOfRange(160, samples.size))
        check(late.values.contentEquals(spectrogram.compute(samples, 160).values))
        val out = FloatArray(late.values.size)
        check(spectrogram.computeInto(samples, out, 160) == late.frames && out.contentEquals(late.values))
        check(spectrogram.stream().push(samples, out, 160) == late.frames)
        check(runBlocking { flowOf(samples).features(spectrogram).count() } == 1)

        val stft = Recipe.of(16_000, Librosa.Stft().nFft(512))
        val frames = Spectrogram.compute(samples, stft).values
        check(InverseStft(stft).stream().push(frames, FloatArray(samples.size)) > samples.size - 1024)
    }

    private fun predictions(samples: FloatArray) {
        val settings = PipelineSettings.builder().sampleRate(16_000).output("logits").window(16_000).hop(8000)
            .detection(Detection().threshold(0.9)).build()
        val model = settings.modelOptions().loadFile(File("assets/digits_ctc.pb"))
        val pipeline = Pipeline(model, settings, sourceRate = 16_000)
        check(pipeline.push(samples, 8000).map { it.start } == listOf(0.0, 0.5))
        pipeline.reset()
        var windows = 0
        pipeline.push(samples) { _, _, _, _ -> windows++ }
        check(
            windows + pipeline.finish().size ==
                runBlocking { flowOf(samples).predictions(model, settings, 16_000).count() },
        )

        val session = ModelOptions().inputs("mfcc").outputs("logits").loadFile(File("assets/digits_ctc.pb")).session()
        session.setInput("mfcc", intArrayOf(1, 2, 20), FloatArray(50), 10)
        session.run()
        check(session.outputInto("logits", FloatArray(100)) > 0)
    }
}
