package melwright

import melwright.ffi.Jni
import melwright.ffi.rust
import melwright.ffi.throwLastFailure
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.lang.management.ManagementFactory
import java.util.concurrent.CountDownLatch
import java.util.concurrent.atomic.AtomicBoolean

/** Threads, `close()`, panics and garbage. */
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

    @Test
    fun anAudioLoopMakesNoGarbage() {
        val spectrogram = Spectrogram(yamnet)
        val stream = spectrogram.stream()
        val settings = digitSpotting().window(8000).build()
        val pipeline = Pipeline(settings.modelOptions().loadFile(digitModelFile), settings, 16_000)
        val session = ModelOptions().inputs("mfcc").outputs("logits").loadFile(digitModelFile).session()
        val (out, buffer, shape) = Triple(FloatArray(1000), directBuffer(4000), intArrayOf(1, 2, 20))
        var windows = 0
        val listener = ScoreListener { _, _, _, _ -> windows++ }
        val threads = ManagementFactory.getThreadMXBean() as com.sun.management.ThreadMXBean
        val garbage = List(3) {
            val before = threads.getThreadAllocatedBytes(Thread.currentThread().id)
            repeat(300) {
                stream.push(pcm, out, 160, 160)
                stream.push(clip.samples, buffer, 160, 160)
                spectrogram.computeInto(pcm, out, 0, 800)
                pipeline.push(pcm, 160, 160, listener)
                session.setInput("mfcc", shape, out, 0, 40)
                session.run()
                session.outputInto("logits", buffer)
            }
            threads.getThreadAllocatedBytes(Thread.currentThread().id) - before
        }
        assertTrue(windows > 30)
        // The least of the rounds leaves out class loading; one object for each window would be more than this.
        assertTrue("$garbage bytes", garbage.min() < 100)
    }

    @Test
    fun manyThreadsMakeTheFirstCallAtOnce() {
        val classPath = System.getProperty("java.class.path")
        val java = "${System.getProperty("java.home")}/bin/java"
        assertEquals("[98]", output(java, "-cp", classPath, FirstCall::class.java.name).trim())
    }
}

object FirstCall {
    @JvmStatic
    fun main(arguments: Array<String>) =
        println(together(16) { Spectrogram.compute(ShortArray(16_000), Recipe.preset("yamnet")).frames }.toSet())
}
