package melwright

import melwright.released.ReleasedProgram
import org.junit.Assert.assertEquals
import org.junit.Assert.assertNotEquals
import org.junit.Test

/** Values compare by content, and released programs keep working. */
class ValuesTest {
    private fun values(level: Float): List<Any> {
        val samples = FloatArray(16_000) { level * (it % 7) / 6 }
        val number = (level * 10).toInt()
        val settings = perSecond.toBuilder().detection(Detection()).build()
        val pipeline = Pipeline(jobModel("quarters"), settings, 16_000)
        val prediction = pipeline.push(samples).single()
        val audio = Audio(samples, 16_000)
        val expected = Expected(intArrayOf(98, 64), Spectrogram.compute(samples, Recipe.preset("yamnet")).values)
        return listOf(
            prediction, prediction.top[0], prediction.tensor, pipeline.findEvents(samples).first(), audio, expected,
            Spectrogram.compute(samples, magnitudes()),
            Embedder(jobModel("quarters"), perSecond, 16_000).compute(samples),
            Segmenter(jobModel("voice"), PipelineSettings.preset("silero-vad"), 16_000).compute(samples).single(),
            Verification.run(Recipe.preset("yamnet"), audio, expected), AudioChunk(samples, 16_000, 0),
            jobModel(if (number == 6) "voice" else "quarters").inputs[0], Quantization(level, 0), Palette(0f, level),
            Layout(AxisOrder.BINS_FIRST).quantized(level, 0), ModelOptions().threads(number), Source(number),
            Detection().smoothing(number), Segmentation().padding(level.toDouble()),
            TranscriberSettings().suppressTokens(number),
            ChainLink("a").recipe(magnitudes()).hop(number),
        )
    }

    @Test
    fun equalContentIsEqual() {
        val (first, same, other) = listOf(0.6f, 0.6f, 0.9f).map(::values)
        assertEquals(first, same)
        assertEquals(first.map { it.hashCode() }, same.map { it.hashCode() })
        first.zip(other).forEach { (one, another) -> assertNotEquals(one, another) }
        assertEquals(Model.fromFile(digitModelFile).frontEnds.first(), Model.fromFile(digitModelFile).frontEnds.first())
    }

    @Test
    fun aProgramCompiledAgainstTheFirstReleaseRuns() {
        assertEquals("digits [8, 5, 8, 7]", ReleasedProgram.run())
    }
}
