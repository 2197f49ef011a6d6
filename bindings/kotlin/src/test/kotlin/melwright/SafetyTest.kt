package melwright

import melwright.ffi.Jni
import melwright.ffi.Peer
import melwright.ffi.openSpectrogram
import melwright.ffi.rust
import melwright.ffi.throwLastFailure
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.util.concurrent.CountDownLatch
import java.util.concurrent.atomic.AtomicBoolean

/** Threads, `close()`, panics and the collector. */
class SafetyTest {
    private val pcm = clip.samples.toPcm()
    private val yamnet = Recipe.preset("yamnet")

    @Test
    fun callsAfterCloseThrow() {
        val spectrogram = Spectrogram(yamnet)
        val stream = spectrogram.stream()
        val model = Model.fromFile(digitModelFile)
        val session = model.session()
        val pipeline = Pipeline(model, PipelineSettings.builder().sampleRate(16_000).output("digits").build(), 16_000)
        repeat(2) { listOf(spectrogram, stream, model, session, pipeline).forEach { it.close() } }
        assertFails<IllegalStateException>("this Spectrogram is closed") { spectrogram.compute(pcm) }
        assertFails<IllegalStateException>("this Spectrogram is closed") { spectrogram.stream() }
        assertFails<IllegalStateException>("this SpectrogramStream is closed") { stream.push(pcm) }
        assertFails<IllegalStateException>("this Model is closed") { model.session() }
        assertFails<IllegalStateException>("this Session is closed") { session.run() }
        assertFails<IllegalStateException>("this Pipeline is closed") { pipeline.push(pcm) }
    }

    @Test
    fun aPanicThrows() {
        // No public call is known to panic, so this passes a storage that does not exist.
        assertFails<MelwrightException.Internal>("index out of bounds") {
            rust { if (Jni.finish(0, pcm, 99, 0, 0) < 0) throwLastFailure() }
        }
        assertEquals(1, Spectrogram.compute(ShortArray(400), yamnet).frames)
    }

    /** 16 threads call until a 17th closes [shared] under them. Each call is right or throws, and none comes later. */
    private fun raceWithClose(shared: AutoCloseable, call: () -> Unit) {
        val running = CountDownLatch(16)
        val closed = AtomicBoolean()
        together(17) { thread ->
            if (thread == 16) {
                running.await()
                shared.close()
                closed.set(true)
            } else {
                runCatching(call).also { running.countDown() }.getOrThrow()
                assertFails<IllegalStateException>("is closed") {
                    do {
                        val late = closed.get()
                        call()
                    } while (!late)
                }
            }
        }
    }

    @Test
    fun sixteenThreadsShareASpectrogramWhileItCloses() {
        val expected = Spectrogram.compute(pcm, yamnet).values
        repeat(5) {
            val spectrogram = Spectrogram(yamnet)
            raceWithClose(spectrogram) { assertTrue(expected.contentEquals(spectrogram.compute(pcm).values)) }
        }
    }

    @Test
    fun sixteenThreadsShareAModelWhileItCloses() {
        val wav = clipFile.readBytes()
        repeat(3) {
            val model = Model.fromFile(digitModelFile)
            raceWithClose(model) {
                model.session().use { session ->
                    session.setInputBytes("wav", wav)
                    session.run()
                    assertArrayEquals(spokenDigits, session.output("digits").longs())
                }
            }
        }
    }

    @Test(timeout = 60_000)
    fun aSecondThreadOnAStreamThrows() {
        val stream = Spectrogram(yamnet).stream()
        val size = stream.maxFrames(pcm.size) * stream.valuesPerFrame
        val refused = AtomicBoolean()
        together(2) {
            val out = FloatArray(size)
            while (!refused.get()) {
                runCatching { stream.push(pcm, out) }.onFailure { failure ->
                    refused.set(true)
                    assertFails<IllegalStateException>("in use by another thread") { throw failure }
                }
            }
        }
        stream.reset()
        assertSameBits(Spectrogram.compute(pcm, yamnet).values, stream.push(pcm).values)
    }

    /** Calls [work] on another thread, and closes [target] while that is inside Rust. */
    private fun <T> closedDuring(target: AutoCloseable, isBusy: () -> Boolean, work: () -> T): T? {
        val ended = AtomicBoolean()
        var result: T? = null
        var overlapped = false
        together(2) { thread ->
            if (thread == 0) {
                try {
                    result = work()
                } finally {
                    ended.set(true)
                }
            } else {
                while (!ended.get() && !isBusy()) Thread.sleep(1)
                target.close()
                overlapped = !ended.get()
            }
        }
        return result.takeIf { overlapped }
    }

    @Test(timeout = 120_000)
    fun aPushEndsNormallyThoughItsJobIsClosed() {
        val settings = digitSpotting().window(16_000).hop(800).build()
        val model = settings.modelOptions().loadFile(digitModelFile)
        val expected = Pipeline(model, settings, 16_000).push(pcm)
        val outcomes = generateSequence {
            val pipeline = Pipeline(model, settings, 16_000)
            listOf(closedDuring(pipeline, { pipeline.job.isBusy }) { pipeline.push(pcm) })
        }
        assertEquals(List(3) { expected }, outcomes.flatten().filterNotNull().take(3).toList())
    }

    @Test
    fun aListenerHearsAllThoughItClosesItsPipeline() {
        val settings = digitSpotting().window(16_000).hop(4000).build()
        val pipeline = Pipeline(settings.modelOptions().loadFile(digitModelFile), settings, 16_000)
        var windows = 0
        pipeline.push(pcm) { _, _, _, _ -> pipeline.close().also { windows++ } }
        assertEquals(5, windows)
        assertFails<IllegalStateException>("this Pipeline is closed") { pipeline.finish() }
    }

    /** Only the call itself refers to the object. Returns its id. */
    private fun callAmidCollections(): Long {
        val peer = Peer(rust { openSpectrogram(yamnet.toJson(), 16_000) }.handle, "Spectrogram")
        return peer.call { id ->
            repeat(5) { collectGarbage() }
            assertEquals(1, Jni.framesFor(id, 400))
            id
        }
    }

    @Test
    fun anObjectOutlivesItsCallAndNoLonger() {
        val stale = together(1) { callAmidCollections() }.single()
        assertTrue((1..200).any { collectGarbage().let { Jni.framesFor(stale, 400) < 0 } })
    }

    private fun collectGarbage() {
        Runtime.getRuntime().gc()
        Thread.sleep(20)
    }
}

object FirstCall {
    @JvmStatic
    fun main(arguments: Array<String>) =
        println(together(16) { Spectrogram.compute(ShortArray(16_000), Recipe.preset("yamnet")).frames }.toSet())
}

/** It is run where there is no native library. */
object MissingLibrary {
    @JvmStatic
    fun main(arguments: Array<String>) = repeat(2) { println(runCatching(Melwright::simdPath).exceptionOrNull()) }
}
