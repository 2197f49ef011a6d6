package melwright

import android.Manifest.permission.RECORD_AUDIO
import android.media.AudioRecord
import android.media.MediaRecorder.AudioSource
import android.os.Build
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.flow.transformWhile
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Before
import org.junit.Test
import org.robolectric.Shadows.shadowOf
import org.robolectric.util.ReflectionHelpers

class MicrophoneTest : PlatformTest() {
    @Before
    fun grant() = shadowOf(context).grantPermissions(RECORD_AUDIO)

    private fun <T> soon(work: suspend () -> T) = runBlocking { withTimeout(60_000) { work() } }

    private fun Microphone.until(seconds: Double) = soon {
        asFlow().transformWhile { emit(it).run { it.end < seconds } }.toList()
    }

    private fun assertProblem(problem: CaptureProblem, words: String, call: () -> Any?) {
        assertEquals(problem, assertFails<MelwrightException.Capture>(words, call).problem)
        assertTrue(FakeRecord.all.all { it.isReleased })
    }

    private fun awaitRecorder() {
        while (FakeRecord.blocks.isNotEmpty()) Thread.sleep(5)
        Thread.sleep(200)
    }

    @Test(timeout = 120_000)
    fun fromTheMicrophoneToWakeWords() {
        listOf(0.001, 0.9, 0.001, 0.001, 0.9).forEach { FakeRecord.hear(1.0, it) }
        val heard = mutableListOf<Event>()
        soon {
            val model = Model.fromAsset(context.assets, "jobs/wake/loud.onnx")
            Microphone(context).asFlow()
                .detections(model, PipelineSettings.preset("openwakeword"))
                .take(2).collect { heard += it }
        }
        assertEquals(listOf("loud", "loud"), heard.map { it.label })
        assertArrayEquals(doubleArrayOf(1.0, 4.0), heard.map { it.end }.toDoubleArray(), 0.2)
        assertEquals(AudioSource.VOICE_RECOGNITION, FakeRecord.all.single().record.audioSource)
    }

    @Test(timeout = 120_000)
    fun samplesArriveWholeAndInOrder() {
        val pcm = ShortArray(9600) { (it * 6 - 30_000).toShort() }
        pcm.asList().chunked(700).forEach { FakeRecord.blocks += FakeRecord.Block(it.toShortArray()) }
        val samples = Microphone(context).until(0.2).map { it.samples }.reduce(FloatArray::plus)
        assertArrayEquals(FloatArray(pcm.size) { pcm[it] / 32768f }, samples, 0f)
    }

    @Test(timeout = 120_000)
    fun cancellingReleasesARecorderThatIsWaiting() = runBlocking {
        val listening = launch { Microphone(context, 16_000, MicrophoneSource.MIC).asFlow().collect() }
        while (FakeRecord.all.isEmpty()) delay(10)
        val fake = FakeRecord.all.single()
        assertEquals(16_000 to AudioSource.MIC, fake.record.sampleRate to fake.record.audioSource)
        assertEquals(false, fake.isReleased)
        withTimeout(60_000) { listening.cancelAndJoin() }
        assertTrue(fake.isReleased)
    }

    @Test(timeout = 120_000)
    fun aMicrophoneThatCannotStartSaysWhy() {
        assertProblem(CaptureProblem.UNAVAILABLE, "no UNPROCESSED") {
            Microphone(context, source = MicrophoneSource.UNPROCESSED).open()
        }
        assertProblem(CaptureProblem.UNAVAILABLE, "at 7 Hz") { Microphone(context, 7).open() }
        FakeRecord.startStatus = AudioRecord.ERROR
        assertProblem(CaptureProblem.UNAVAILABLE, "another app") { Microphone(context).until(1.0) }
        shadowOf(context).denyPermissions(RECORD_AUDIO)
        assertProblem(CaptureProblem.NO_PERMISSION, "RECORD_AUDIO") { Microphone(context).until(1.0) }
    }

    @Test(timeout = 120_000)
    fun aReadErrorFollowsTheAudioBeforeIt() {
        FakeRecord.hear(0.5, 0.1)
        FakeRecord.blocks += FakeRecord.Block(ShortArray(0), error = AudioRecord.ERROR_DEAD_OBJECT)
        var end = 0.0
        assertProblem(CaptureProblem.READ_FAILED, "error -6") {
            soon { Microphone(context).asFlow().collect { end = it.end } }
        }
        assertEquals(0.5, end, 0.0)
    }

    @Test(timeout = 120_000)
    fun silencingIsAnErrorOrElseANoteButQuietIsNeither() {
        fun script() {
            FakeRecord.hear(3.0, 0.0)
            FakeRecord.hear(1.0, 0.1)
            FakeRecord.hear(1.0, 0.0, isSilenced = true)
            FakeRecord.hear(1.0, 0.1)
        }
        script()
        assertProblem(CaptureProblem.SILENCED, "at 4.00 s") { Microphone(context).until(6.0) }
        FakeRecord.reset()
        script()
        val chunks = Microphone(context, survivesInterruptions = true).until(6.0)
        assertEquals(4.0 to 5.0, chunks.filter { it.isSilenced }.run { first().start to last().end })
        val notes = chunks.flatMap { it.notes }
        assertEquals(listOf("at 4.00 s the system", "at 5.00 s the microp"), notes.map { it.take(20) })
    }

    @Test(timeout = 120_000)
    fun android9IsTakenToSilenceAfterTwoSecondsOfZeros() {
        FakeRecord.hear(3.0, 0.0)
        Microphone(context).open().use { reader ->
            assertTrue(generateSequence(reader::read).first { it.end >= 3 }.notes.isEmpty())
            ReflectionHelpers.setStaticField(Build.VERSION::class.java, "SDK_INT", 28)
            try {
                FakeRecord.hear(0.1, 0.1)
                FakeRecord.hear(3.0, 0.0)
                assertFails<MelwrightException.Capture>("at 5.10 s") {
                    generateSequence(reader::read).first { it.end > 6 }
                }
            } finally {
                ReflectionHelpers.setStaticField(Build.VERSION::class.java, "SDK_INT", 35)
            }
        }
    }

    @Test(timeout = 120_000)
    fun aSlowReaderIsToldWhatWasLost() {
        FakeRecord.hear(1.02, 0.1)
        assertProblem(CaptureProblem.DROPPED, "1.00 s behind") {
            Microphone(context, bufferSeconds = 1.0).open().use {
                awaitRecorder().run { generateSequence(it::read).count() }
            }
        }
        FakeRecord.hear(2.5, 0.1)
        Microphone(context, survivesInterruptions = true, bufferSeconds = 1.0).open().use { reader ->
            awaitRecorder()
            val chunk = reader.read()!!
            assertEquals(2.0 to 2.5, chunk.start to chunk.end)
            assertTrue("${chunk.notes}", "from 0.00 s to 2.00 s was lost" in chunk.notes.single())
        }
    }
}
