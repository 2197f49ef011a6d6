package melwright

import kotlinx.coroutines.flow.asFlow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import melwright.calls.Torchaudio
import org.json.JSONObject
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File

val digitNames = "zero one two three four five six seven eight nine blank".split(" ")

/** Scores each digit by its best frame in a window. */
fun digitSpotting(): PipelineSettings.Builder = PipelineSettings.builder().sampleRate(16_000).output("logits")
    .activation(Activation.SOFTMAX).pooling(Pooling.MAX).labels(digitNames)

class PipelineTest {
    private val wav = temporaryFile(".wav", clip.resampled(48_000).toWavBytes())
    private val pcm = Audio.open(wav).samples.toPcm()
    private val settings = digitSpotting().window(16_000).hop(4000).detection(Detection().ignore("blank")).build()
    private val model = settings.modelOptions().loadFile(digitModelFile)

    private fun Pipeline.inChunks(samples: ShortArray = pcm) =
        chunks(samples.size, 960).flatMap { (offset, length) -> push(samples, offset, length) } + finish()

    @Test
    fun chunksOf48KilohertzBecomeTheSpokenLabels() {
        val prediction = Pipeline(model, digitSpotting().top(11).build(), 48_000).inChunks().single()
        val heard = prediction.top.filter { it.score > 0.5 }.map { it.label }
        assertEquals(spokenDigits.map { digitNames[it.toInt()] }.toSet() + "blank", heard.toSet())
        assertEquals(pcm.size / 48_000.0, prediction.end, 1e-4)
        assertSameBits(prediction.tensor.floats(), prediction.output("logits:0").floats())
        assertInvalid("no output `digit`") { prediction.output("digit") }
    }

    @Test
    fun aWakeWordModelEqualsTorchaudioWindowByWindow() {
        val folder = File("tests/fixtures/formats/wake_word")
        val samples = Audio.open(folder.resolve("clip.wav")).samples.toPcm()
        val mel = Torchaudio.MelSpectrogram().nFft(400).hopLength(160).nMels(32).center(false)
        val recipe = Recipe.of(48_000, Torchaudio.Resample(48_000, 16_000), Torchaudio.Mfcc().nMfcc(13).melkwargs(mel))
        val settings = PipelineSettings.builder().recipe(recipe).window(24_000).hop(12_000).lastWindow(LastWindow.DROP)
            .build().withLabelsFromText(folder.resolve("labels.txt").readText())
        val predictions = Pipeline(Model.fromFile(folder.resolve("model.onnx")), settings, 48_000).inChunks(samples)
        assertEquals(listOf("noise", "noise", "rising", "noise", "falling"), predictions.map { it.top[0].label })
        for ((window, line) in folder.resolve("scores.txt").readLines().withIndex()) {
            assertEquals(window * 0.25, predictions[window].start, 1e-9)
            assertArrayEquals(line.split(" ").map(String::toFloat).toFloatArray(), predictions[window].scores, 1e-4f)
        }
    }

    @Test
    fun windowsEqualRusts() {
        val file = temporaryFile(".json", settings.toJson().toByteArray())
        val lines = rustCommand("predict", digitModelFile, wav, "--pipeline", file, "--json").trim().lines()
        val predictions = Pipeline(model, settings, 48_000).inChunks()
        assertEquals(lines.size, predictions.size)
        for ((expected, actual) in lines.map(::JSONObject).zip(predictions)) {
            val top = expected.getJSONArray("top").map { it as JSONObject }
            assertEquals(expected.getDouble("start"), actual.start, 1e-6)
            assertEquals(top.map { it["label"] to it.getFloat("score") }, actual.top.map { it.label to it.score })
        }
    }

    @Test
    fun aListenerGetsTheSameScores() {
        val pipeline = Pipeline(model, settings, 48_000)
        val expected = pipeline.inChunks().map {
            listOf(it.start, it.end, it.scores.toList(), it.detection?.index ?: -1)
        }
        assertTrue(expected.any { it.last() != -1 })
        val heard = mutableListOf<List<Any>>()
        val listener = ScoreListener { start, end, scores, detection ->
            heard += listOf(start, end, scores.toList(), detection)
        }
        pipeline.push(pcm)
        pipeline.reset()
        pipeline.push(pcm, each = listener)
        pipeline.finish(listener)
        assertEquals(expected, heard)
        assertFails<IllegalStateException>("listener") { pipeline.push(pcm) { _, _, _, _ -> pipeline.reset() } }
    }

    @Test
    fun notesTellOfACutOffFileAndOfANan() {
        assertEquals(emptyList<String>(), clip.notes)
        val cut = Audio.fromBytes(clipFile.readBytes().copyOf(20_000)).resampled(48_000)
        assertTrue("cut off" in cut.notes.single())
        val pipeline = Pipeline(model, settings, 48_000)
        assertEquals(emptyList<String>(), pipeline.notes)
        pipeline.push(cut.samples.also { it[100] = Float.NaN })
        assertTrue(pipeline.finish().single().scores.all { it.isNaN() })
        assertTrue("NaN" in pipeline.notes.single())
    }

    @Test
    fun decodedDigitsComeAsATensor() {
        val decoding = PipelineSettings.builder().sampleRate(16_000).output("digits").build()
        val prediction = Pipeline(Model.fromFile(digitModelFile), decoding, 48_000).inChunks().single()
        assertArrayEquals(spokenDigits, prediction.tensor.longs())
    }

    @Test
    fun flowsGiveWhatPushingGives() = runBlocking {
        val flow = chunks(pcm.size, 5000).map { (offset, length) -> pcm.copyOfRange(offset, offset + length) }.asFlow()
        val spectrogram = Spectrogram(magnitudes(), 48_000)
        val features = flow.features(spectrogram).toList().map { it.values }.reduce(FloatArray::plus)
        assertSameBits(spectrogram.compute(pcm).values, features)
        val expected = Pipeline(model, settings, 48_000).inChunks()
        assertEquals("$expected", "${flow.predictions(model, settings, 48_000).toList()}")
    }

    @Test
    fun theBuilderWritesEverySetting() {
        val detection = Detection().threshold(0.25).threshold("n", 0.1).smoothing(2).warmUp(1).quietTime(3.0)
            .maxGap(1.0).ignore("h")
        val segments = Segmentation().label("o").threshold(0.6).endThreshold(0.2).minSpeech(1.0).minSilence(2.0)
            .padding(3.0).maxSpeech(40.0).minSilenceAtMaxSpeech(0.5)
        val link = ChainLink("p").input("q").recipe(Recipe.preset("yamnet")).continuous(true).scale(2.0).offset(1.0)
            .axisOrder(AxisOrder.BINS_FIRST).window(4).hop(3).context(2).contextStart(ContextStart.WAIT)
            .state("r", "s").constant("t", 1.0).lengthInput("u").output("v").gives(Gives.MASK)
        val built = PipelineSettings.builder().sampleRate(8000).input("a").recipe(Recipe.preset("yamnet"))
            .axisOrder(AxisOrder.BINS_FIRST).window(4).hop(3).context(2).contextStart(ContextStart.WAIT)
            .lastWindow(LastWindow.DROP).state("b", "c", intArrayOf(1)).state("d", "e").constant("f", 0.5).output("g")
            .activation(Activation.SIGMOID).pooling(Pooling.LAST).labels(listOf("\"\\\n🎤")).top(9).lengthInput("i")
            .detection(detection).before(link).heads("j").continuous(true).scale(2.0).offset(3.0).silenceBefore(4)
            .silenceAfter(5).classes(1).labelsFile("k").manifest(true).minScore(0.1).allow("l").deny("m")
            .segments(segments).gives(Gives.COMPLEX_MASK).overlap(Overlap.ADD).latency(6).normalize(true).build()
        fun known(json: String) = runCatching { PipelineSettings.fromJson(json) }.exceptionOrNull()?.message.orEmpty()
            .substringAfter("Known: ").split(", ").toSet()
        val written = JSONObject(built.toJson())
        assertEquals(known("""{"?": 0}"""), written.keySet())
        assertEquals(known("""{"detection": {"?": 0}}"""), written.getJSONObject("detection").keySet())
        assertEquals(known("""{"segments": {"?": 0}}"""), written.getJSONObject("segments").keySet())
        assertEquals(known("""{"before": [{"?": 0}]}"""), written.getJSONArray("before").getJSONObject(0).keySet())
        assertEquals(built, built.toBuilder().build())
        assertEquals(listOf("\"\\\n🎤"), built.labels)
        assertEquals(listOf("yes", "no"), built.withLabelsFromText("\uFEFFyes\r\nno\r\n").labels)
        assertEquals(built, PipelineSettings.fromJson(built.toJson()))
    }
}
