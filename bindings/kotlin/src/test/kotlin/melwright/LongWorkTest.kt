package melwright

import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.count
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.fold
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import kotlin.concurrent.thread

/** Cancelling, progress, and an hour in a small heap. */
class LongWorkTest {
    private val endless = ModelOptions().loopLimit(Long.MAX_VALUE).loadFile(jobsFolder.resolve("endless.onnx"))
    private val whole = PipelineSettings.builder().sampleRate(16_000).build()
    private val loud = bursts(1, 0)

    /** The work never ends by itself, and an exception other than the cancellation's fails the test. */
    private fun assertStops(work: suspend () -> Unit) = runBlocking {
        val running = launch { work() }
        delay(500)
        assertTrue(running.isActive)
        running.cancelAndJoin()
    }

    @Test(timeout = 60_000)
    fun aCancelledCoroutineStopsARunAndTheSessionGoesOn() {
        val session = endless.session()
        session.setInput("x", intArrayOf(1, loud.size), loud)
        assertStops { session.runCancellable() }
        session.setInput("x", intArrayOf(1, 1), floatArrayOf(0f))
        session.run()
        assertArrayEquals(floatArrayOf(1f, 2f), session.output("y").floats(), 0f)
    }

    @Test(timeout = 60_000)
    fun aCancelledCoroutineStopsAJobWithinItsModel() {
        val embedder = Embedder(endless, whole, 16_000)
        assertStops { embedder.computeCancellable(loud) }
        assertEquals(embedder.compute(bursts(1)), runBlocking { embedder.computeCancellable(bursts(1)) })
        assertStops { Audio(loud, 16_000).asInput().asFlow().embeddings(endless, whole).collect() }
    }

    @Test(timeout = 60_000)
    fun anotherThreadCancelsABlockingCall() {
        val cancellation = Cancellation()
        thread { Thread.sleep(300).also { cancellation.cancel() } }
        assertFails<MelwrightException.Cancelled>("cancelled") {
            Embedder(endless, whole, 16_000).compute(loud, cancellation)
        }
        assertTrue(cancellation.isCancelled)
    }

    @Test
    fun progressRisesToOneInTheCallersContext() = runBlocking {
        val segmenter = Segmenter(jobModel("voice"), PipelineSettings.preset("silero-vad"), 16_000)
        val shares = mutableListOf<Double>()
        val expected = segmenter.compute(bursts(4, 1)) { shares += it }
        assertEquals(listOf(0.0, 0.25, 0.5, 0.75, 1.0), shares)
        val told = mutableListOf<Pair<Double, Thread>>()
        assertEquals(expected, segmenter.computeCancellable(bursts(4, 1)) { told += it to Thread.currentThread() })
        assertEquals(1.0 to Thread.currentThread(), told.last())
    }

    @Test
    fun aRunTellsItsProgress() = runBlocking {
        val session = Model.fromFile(digitModelFile).session().apply { setInputBytes("wav", clipFile.readBytes()) }
        val shares = mutableListOf<Double>()
        session.run(Cancellation()) { shares += it }
        assertTrue("$shares", shares.size > 2 && shares == shares.sorted() && shares.last() == 1.0)
        shares.clear()
        session.run()
        assertTrue(shares.isEmpty())
        session.runCancellable { shares += it }
        assertEquals(1.0, shares.last(), 0.0)
        assertFails<IllegalStateException>("listener") { session.run(Cancellation()) { error("listener") } }
    }

    @Test
    fun anHourGoesThroughEachJobIn64Megabytes() = runBlocking {
        assertTrue(Runtime.getRuntime().maxMemory() <= 64 shl 20)
        val tenSeconds = bursts(10, 2, 3, 4, 5, 6, 7)
        val hour = flow { repeat(360) { emit(AudioChunk(tenSeconds.copyOf(), 16_000, it * 160_000L)) } }
        assertEquals(360, hour.segments(jobModel("voice"), PipelineSettings.preset("silero-vad")).count())
        assertEquals(360, hour.events(jobModel("wake/loud"), PipelineSettings.preset("openwakeword")).count())
        assertEquals(3600, hour.embeddings(jobModel("quarters"), perSecond).count())
        assertEquals(3600, hour.predictions(jobModel("quarters"), perSecond).count())
        val sound = hour.enhanced(jobModel("denoiser"), PipelineSettings.preset("gtcrn"))
        assertEquals(3600 * 16_000, sound.fold(0) { sum, chunk -> sum + chunk.samples.size })
        val speech = SpeechModel.fromFolder(speechFolder.resolve("whisper"))
        assertEquals(3600.0, hour.transcript(speech).fold(0.0) { _, line -> line.end }, 10.0)
        assertEquals(359_998, hour.features(Recipe.preset("kaldi-fbank-80")).fold(0) { sum, some -> sum + some.frames })
    }
}
