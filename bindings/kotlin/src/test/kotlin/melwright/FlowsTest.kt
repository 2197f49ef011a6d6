package melwright

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.asFlow
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test

fun <T> Flow<T>.all(): List<T> = runBlocking { toList() }

/** Inputs, and the jobs on their chunks. */
class FlowsTest {
    private val samples = bursts(6, 1, 4)
    private val audio = Audio(samples, 16_000).asInput().asFlow()
    private val silero = PipelineSettings.preset("silero-vad")
    private val wake = PipelineSettings.preset("openwakeword")
    private val gtcrn = PipelineSettings.preset("gtcrn")

    private fun Flow<AudioChunk>.joined() = all().map { it.samples }.reduce(FloatArray::plus)

    @Test
    fun eachFlowGivesWhatItsJobGives() {
        val (voice, quarters, loud) = listOf("voice", "quarters", "wake/loud").map(::jobModel)
        assertEquals(Segmenter(voice, silero, 16_000).compute(samples), audio.segments(voice, silero).all())
        val vectors = Embedder(quarters, perSecond, 16_000).run { push(samples) + finish() }
        assertEquals(vectors, audio.embeddings(quarters, perSecond).all())
        val predictions = Pipeline(loud, wake, 16_000).run { push(samples) + finish() }
        assertEquals(predictions, audio.predictions(loud, wake).all())
        val fired = predictions.filter { it.detection != null }
        assertEquals(fired.map { it.end }, audio.detections(loud, wake).all().map { it.end })
        assertEquals(Pipeline(loud, wake, 16_000).findEvents(samples), audio.events(loud, wake).all())
        val denoiser = jobModel("denoiser")
        assertSameBits(Enhancer(denoiser, gtcrn, 16_000).compute(samples), audio.enhanced(denoiser, gtcrn).joined())
        val features = audio.features(magnitudes()).all().map { it.values }.reduce(FloatArray::plus)
        assertSameBits(Spectrogram.compute(samples, magnitudes()).values, features)
        assertInvalid("set \"detection\"") { audio.detections(quarters, perSecond).all() }
    }

    @Test
    fun aRecordingThatStopsWithinItsFirstFrameJustEnds() {
        val kaldi = Recipe.preset("kaldi-fbank-80")
        assertEquals(emptyList<Features>(), flowOf(ShortArray(100)).features(Spectrogram(kaldi)).all())
        assertEquals(emptyList<Features>(), flowOf<FloatArray>().features(Spectrogram(kaldi)).all())
        assertEquals(emptyList<Features>(), flowOf(AudioChunk(FloatArray(100), 16_000, 0)).features(kaldi).all())
        assertInvalid("100") { Spectrogram(kaldi).stream().apply { push(ShortArray(100)) }.finish() }
    }

    @Test
    fun timesStayTheRecordingsAcrossAGap() {
        val half = bursts(3, 1)
        val broken = flowOf(AudioChunk(half, 16_000, 0), AudioChunk(half, 16_000, 160_000, listOf("lost")))
        fun assertRepeats(starts: List<Double>) {
            val (before, after) = starts.chunked(starts.size / 2)
            assertArrayEquals(before.map { it + 10 }.toDoubleArray(), after.toDoubleArray(), 1e-9)
        }
        val notes = mutableListOf<String>()
        assertRepeats(broken.segments(jobModel("voice"), silero, onNote = notes::add).all().map { it.start })
        assertEquals(listOf("lost"), notes)
        assertRepeats(broken.embeddings(jobModel("quarters"), perSecond).all().map { it.end })
        assertRepeats(broken.predictions(jobModel("wake/loud"), wake).all().map { it.end })
        assertRepeats(broken.events(jobModel("wake/loud"), wake).all().map { it.start })
        assertRepeats(broken.detections(jobModel("wake/loud"), wake).all().map { it.start })
        val sound = broken.enhanced(jobModel("denoiser"), gtcrn).all()
        assertRepeats(sound.map { it.end })
        assertEquals(1, sound.flatMap { it.notes }.count { it == "lost" })
    }

    @Test
    fun chunksThatCannotFollowEachOtherAreRefused() {
        val first = AudioChunk(FloatArray(100), 16_000, 0)
        assertInvalid("position is 0") { flowOf(first, first).features(magnitudes()).all() }
        assertInvalid("to 8000 Hz") { flowOf(first, AudioChunk(FloatArray(1), 8000, 100)).features(magnitudes()).all() }
    }

    @Test
    fun notesAndProgressArriveOnTheCollectorsThread() {
        val broken = Audio(bursts(4).also { it[20_000] = Float.NaN }, 16_000).asInput().asFlow()
        val (notes, shares, threads) = Triple(mutableListOf<String>(), mutableListOf<Double>(), mutableSetOf<Thread>())
        broken.embeddings(jobModel("quarters"), perSecond, { notes += it.also { threads += Thread.currentThread() } }) {
            shares += it.also { threads += Thread.currentThread() }
        }.all()
        assertEquals(1, notes.count { "NaN" in it })
        assertEquals(listOf(0.25, 0.5, 0.75, 0.99, 1.0), shares)
        assertEquals(setOf(Thread.currentThread()), threads)
    }

    @Test
    fun yourOwnPcmIsMixedHoweverItIsCut() {
        val pcm = samples.toPcm()
        val stereo = ShortArray(2 * pcm.size) { if (it % 2 == 1) pcm[it / 2] else 0 }
        val pieces = chunks(stereo.size, 999).map { (offset, length) ->
            stereo.copyOfRange(offset, offset + length)
        }.asFlow()
        assertSameBits(FloatArray(pcm.size) { pcm[it] / 32768f }, pieces.asAudio(Source(16_000, 2).only(1)).joined())
        assertSameBits(FloatArray(pcm.size) { pcm[it] / 65536f }, pieces.asAudio(Source(16_000, 2)).joined())
        assertSameBits(floatArrayOf(0.1f, -3f), flowOf(floatArrayOf(0.1f, -3f)).asAudio(Source(8000)).joined())
        assertInvalid("within a sample") { flowOf(FloatArray(3)).asAudio(Source(8000, 2)).all() }
        assertInvalid("not 0 at") { flowOf(FloatArray(3)).asAudio(Source(8000, 0)).all() }
    }

    @Test
    fun aFileIsReadInChunksWithItsNotes() {
        val cut = temporaryFile(".wav", clipFile.readBytes().copyOf(50_000))
        assertTrue("cut off" in Audio.open(cut).notes.single())
        assertEquals(Audio.open(cut), Audio.input(cut).readAll())
        assertEquals(Audio.open(cut), Audio.open(cut).asInput().readAll())
        assertFails<MelwrightException.Io>("nowhere.wav") { Audio.input(java.io.File("nowhere.wav")).asFlow().all() }
    }

    @Test
    fun aReaderIsClosedWhenItsCollectorStops() {
        var closed = 0
        val endless = AudioInput {
            object : AudioReader {
                override fun read() = AudioChunk(FloatArray(1), 8000, 0)

                override fun close() = Unit.also { closed++ }
            }
        }
        runBlocking { endless.asFlow().first() }
        assertEquals(1, closed)
    }
}
