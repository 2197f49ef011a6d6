package melwright.sample.logic

import melwright.Audio
import melwright.Recipe
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.util.concurrent.CountDownLatch

/** Tests run in the folder of the `app` module. */
fun asset(name: String) = listOf("src/main/assets", "../../assets").map {
    File(it, name)
}.first { it.exists() }.readBytes()

class LogicTest {
    private val lines = mutableListOf<String>()
    private val waterfall = Waterfall()
    private val recognizer = Recognizer.bundled(::asset)
    private val speech = Audio.fromBytes(asset("digits.wav")).resampled(Recorder.RATE).samples
        .let { floats -> ShortArray(floats.size) { (floats[it].coerceIn(-1f, 1f) * 32767).toInt().toShort() } }

    private fun recorder(onClose: () -> Unit = {}, fill: (ShortArray) -> Int) = object : Recorder {
        override fun read(samples: ShortArray) = fill(samples)

        override fun close() = onClose()
    }

    @Test
    fun theBundledClipIsRecognisedAndDrawn() {
        recognizer.analyze(asset("digits.wav"), waterfall) { lines += it }
        assertEquals(listOf("0.00-2.18 s  8 5 8 7"), lines)
        assertTrue(IntArray(400 * 64).also(waterfall::copyTo).toSet().size > 100)
    }

    @Test
    fun pickedFilesGiveLabelledScores() {
        val settings = """{"sample_rate": 16000, "output": "logits", "activation": "softmax", "top": 1}"""
        recognizer.withModel(asset("digits_ctc.pb")).withSettings(settings.toByteArray())
            .withLabels("0 1 2 3 4 5 6 7 8 9 blank".replace(' ', '\n').toByteArray())
            .analyze(asset("digits.wav"), waterfall) { lines += it }
        assertTrue("$lines", lines.single().startsWith("0.00-2.18 s  blank 0."))
    }

    @Test
    fun theWaterfallScrollsToTheLeft() {
        val small = Waterfall(width = 3, height = 2)
        small.add(floatArrayOf(9f, 9f, 9f, 9f, -9f, 9f, 9f, -9f), frames = 4)
        val (white, black) = -1 to (255 shl 24)
        assertEquals(listOf(white, white, black, white, black, white), IntArray(6).also(small::copyTo).toList())
    }

    @Test
    fun aFullQueueDropsAudioButKeepsCounting() {
        val queue = AudioQueue(capacity = 2, chunkSize = 10)
        repeat(5) { queue.offer(ShortArray(10), 10) }
        val positions = mutableListOf<Long>()
        queue.drain { chunk ->
            positions += chunk.position
            if (positions.size == 2) queue.offer(ShortArray(10), 10).also { queue.close() }
        }
        assertEquals(listOf(0L, 10L, 50L), positions)
    }

    @Test
    fun anOverrunIsReportedAndLaterTimesStayRight() {
        recognizer.analyzer(Recorder.RATE, waterfall) { lines += it }.use { analyzer ->
            analyzer.accept(Chunk(24_000).apply { length = 24_000 })
            val late = Chunk(speech.size).apply { position = 10L * Recorder.RATE }
            analyzer.accept(late.apply { length = speech.copyInto(samples).size })
            analyzer.finish()
        }
        assertEquals(listOf("0.50-10.00 s  lost: the model fell behind", "10.00-12.18 s  8 5 8 7"), lines)
    }

    @Test(timeout = 60_000)
    fun listeningAnalysesOffTheRecordingThreadAndClosesTheRecorder() {
        val closed = CountDownLatch(1)
        var position = 0
        var recordingThread: Thread? = null
        lateinit var listening: Listening
        val source = recorder(closed::countDown) { samples ->
            recordingThread = Thread.currentThread()
            val end = minOf(speech.size, position + samples.size)
            speech.copyInto(samples, 0, position, end)
            if (end == speech.size) listening.stop()
            (end - position).also { position = end }
        }
        listening = Listening({ source }, queueSeconds = 3)
        recognizer.analyzer(Recorder.RATE, waterfall) { if (Thread.currentThread() != recordingThread) lines += it }
            .use(listening::run)
        assertEquals(listOf("0.00-2.18 s  8 5 8 7"), lines)
        assertEquals(0, closed.count)
    }

    @Test(timeout = 60_000)
    fun aFailingRecorderEndsTheListening() {
        val listening = Listening({ recorder { error("unplugged") } })
        val analyzer = recognizer.analyzer(Recorder.RATE, waterfall) {}
        assertEquals("unplugged", assertThrows(IllegalStateException::class.java) { listening.run(analyzer) }.message)
    }

    @Test
    fun theBundledReferenceAgreesAndASlipIsNamed() {
        val comparison = Comparison(::asset)
        assertTrue(comparison.report().startsWith("The features agree"))
        comparison.recipe = Recipe.preset("vggish")
        assertTrue(comparison.report(), "offset should be 0.001" in comparison.report())
    }
}
