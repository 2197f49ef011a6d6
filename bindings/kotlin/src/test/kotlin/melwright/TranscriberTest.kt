package melwright

import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.runBlocking
import org.json.JSONObject
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import kotlin.math.PI
import kotlin.math.sin

/** `tools/jobs/make_speech_models.py` says which text these models give for which tone. */
val speechFolder = File("tests/fixtures/speech")

class TranscriberTest {
    private val whisper = SpeechModel.fromFolder(speechFolder.resolve("whisper"))
    private val ctc = SpeechModel.fromFolder(speechFolder.resolve("ctc"))
    private val plain = TranscriberSettings()

    private fun tone(hertz: Int, seconds: Int) =
        FloatArray(seconds * 16_000) { 0.8f * sin(2 * PI * hertz * it / 16_000).toFloat() }

    private fun texts(settings: TranscriberSettings, samples: FloatArray) =
        Transcriber(whisper, settings, 16_000).compute(samples).map { it.text }

    @Test
    fun linesEqualRusts() {
        val wav = temporaryFile(".wav", Audio(tone(220, 4) + tone(600, 3), 16_000).resampled(48_000).toWavBytes())
        val printed = rustCommand("transcribe", speechFolder.resolve("whisper"), wav, "--json")
        val expected = printed.trim().lines().map(::JSONObject)
        val pcm = Audio.open(wav).samples.toPcm()
        val transcriber = Transcriber(whisper, plain, 48_000)
        val lines = chunks(pcm.size, 9000).flatMap { (offset, length) -> transcriber.push(pcm, offset, length) } +
            transcriber.finish()
        assertEquals(expected.map { it["text"] }, lines.map { it.text })
        expected.zip(lines) { line, own -> assertEquals(line.getDouble("end"), own.end, 1e-3) }
        assertEquals(listOf("Hello", 0.2, "en"), lines[0].run { listOf(text, start, language) })
        assertEquals(lines, runBlocking { transcriber.computeCancellable(pcm) })
        assertEquals(lines, Audio.input(wav).asFlow().transcript(whisper).all())
    }

    @Test
    fun eachSettingArrives() {
        assertEquals(listOf("en", "ja"), whisper.languages.sorted())
        assertEquals("こんにちは", texts(plain, tone(600, 3)).joinToString(""))
        assertEquals(listOf("Hello world"), texts(plain.timestamps(false), tone(220, 3)))
        val hello = Transcriber(whisper, plain.language("ja"), 16_000).compute(tone(220, 3)).first()
        assertEquals("ja", hello.language)
        assertTrue("Hello" !in texts(plain.suppressTokens(hello.tokens.single()), tone(220, 3)))
        assertInvalid("translate") { Transcriber(ctc, plain.translate(true), 16_000) }
        assertInvalid("encoder_model_q4.onnx") { SpeechModel.fromFolder(speechFolder.resolve("whisper"), "q4") }
    }

    @Test
    fun aSegmenterGivesEachUtteranceAsItEnds() {
        val settings = plain.segmenter(jobModel("voice"), PipelineSettings.preset("silero-vad"))
        val utterance = tone(0, 5) + tone(220, 3) + tone(0, 1)
        assertEquals(5.2, Transcriber(whisper, settings, 16_000).push(utterance).first().start, 0.1)
        assertTrue(Transcriber(whisper, settings.joinUtterances(true), 16_000).push(utterance).isEmpty())
    }

    @Test
    fun wordsKeepTheRecordingsTimes() {
        val late = flowOf(AudioChunk(tone(800, 1) + tone(400, 1) + tone(1200, 1), 16_000, 160_000))
        val words = late.transcript(ctc).all().flatMap { it.words }
        assertEquals(listOf("A" to 10L, "B" to 12L), words.map { it.text to Math.round(it.start) })
    }

    @Test
    fun progressCountsWhatHasBeenReadAndNotWhatWaits() {
        val samples = tone(220, 10)
        val (direct, flowing) = List(2) { mutableListOf<Double>() }
        Transcriber(whisper, plain, 16_000).compute(samples) { direct += it }
        Audio(samples, 16_000).asInput().asFlow().transcript(whisper) { flowing += it }.all()
        assertEquals(listOf(0.0, 0.4, 0.8, 1.0), direct.distinct())
        assertEquals(direct.distinct(), flowing.distinct())
        val cancellation = Cancellation()
        assertFails<MelwrightException.Cancelled>("cancelled") {
            Transcriber(whisper, plain, 16_000).compute(samples, cancellation) { if (it > 0) cancellation.cancel() }
        }
    }
}
