package melwright

import org.json.JSONObject
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertNull
import org.junit.Assert.assertTrue
import org.junit.Test

/** Segments, sound, vectors and events, beside the command's. */
class JobsTest {
    private val wav = temporaryFile(".wav", Audio(bursts(6, 1, 4), 16_000).resampled(48_000).toWavBytes())
    private val samples = Audio.open(wav).samples
    private val pcm = samples.toPcm()
    private val silero = PipelineSettings.preset("silero-vad")

    private fun <A> AudioJob<A>.inChunks(all: ShortArray = pcm) =
        chunks(all.size, 5000).map { (offset, length) -> push(all, offset, length) } + listOf(finish())

    private fun command(name: String, model: String, settings: PipelineSettings, vararg more: Any): String {
        val file = temporaryFile(".json", settings.toJson().toByteArray())
        return rustCommand(name, jobsFolder.resolve("$model.onnx"), wav, "--pipeline", file, *more)
    }

    @Test
    fun segmentsEqualRusts() {
        val expected = command("segments", "voice", silero, "--json").trim().lines().map(::JSONObject)
        val segmenter = Segmenter(jobModel("voice"), silero, 48_000)
        val segments = segmenter.inChunks().flatten()
        assertEquals(2 to 2, expected.size to segments.size)
        for ((line, segment) in expected.zip(segments)) {
            assertEquals(line.getDouble("start"), segment.start, 1e-3)
            assertEquals(line.getDouble("end"), segment.end, 1e-3)
            val first = segment.firstSample.toInt()
            assertSameBits(samples.copyOfRange(first, first + segment.samples.size), segment.samples)
        }
        assertEquals(segments, segmenter.compute(samples))
        assertFalse(segmenter.isSpeaking)
        segmenter.push(pcm, length = 72_000)
        assertTrue(segmenter.isSpeaking)
    }

    @Test
    fun soundIsAsLongAsItsSourceAndInTimeWithIt() {
        val enhancer = Enhancer(jobModel("denoiser"), PipelineSettings.preset("gtcrn"), 48_000)
        val sound = enhancer.compute(pcm)
        assertClose(FloatArray(samples.size) { samples[it] / 2 }, sound, 0.02f)
        assertSameBits(sound, enhancer.inChunks().reduce(FloatArray::plus))
        assertTrue("${enhancer.notes}", enhancer.notes.any { "nothing above 8000 Hz" in it })

        val heard = FloatArray(sound.size)
        var given = 0
        val listener = SoundListener { next, length -> next.copyInto(heard, given, 0, length).also { given += length } }
        for ((offset, length) in chunks(pcm.size, 900)) {
            enhancer.push(pcm, offset, length, listener)
            assertTrue(offset + length - given <= enhancer.delay!!)
        }
        enhancer.finish(listener)
        assertSameBits(sound, heard)
    }

    @Test
    fun vectorsEqualRusts() {
        val out = temporaryFile(".npy").also { command("embed", "quarters", perSecond, "--out", it) }
        val embedder = Embedder(jobModel("quarters"), perSecond, 48_000)
        val vectors = embedder.inChunks().flatten()
        assertSameBits(Npy(out).floats(), vectors.map { it.values }.reduce(FloatArray::plus))
        assertEquals(listOf(4, 1.0, 2.0), listOf(embedder.size, vectors[1].start, vectors[1].end))
        assertEquals(embedder.mean, embedder.compute(pcm))
        assertArrayEquals(FloatArray(4) { 0.3f }, embedder.compute(bursts(18, 0, 1, 2, 3, 4, 5)).values, 0.05f)
        assertEquals(0.5f, vectors[1].similarity(floatArrayOf(1f, 0f, 0f, 0f)), 0.01f)
        assertEquals(1f, vectors[1].similarity(vectors[4]), 1e-3f)
        assertInvalid("4 and 1 values") { vectors[1].similarity(floatArrayOf(1f)) }
        assertInvalid("too short") { embedder.compute(FloatArray(0)) }
        assertNull(embedder.mean)
    }

    @Test
    fun aChainFindsItsEvents() {
        val pipeline = Pipeline(jobModel("wake/loud"), PipelineSettings.preset("openwakeword"), 48_000)
        val events = pipeline.findEvents(pcm)
        assertEquals(listOf("loud", "loud"), events.map { it.label })
        assertArrayEquals(doubleArrayOf(1.0, 4.0), events.map { it.start }.toDoubleArray(), 0.4)
        assertEquals(0.9f, events[0].score, 0.1f)
        pipeline.push(pcm, length = 4 * 48_000)
        assertEquals(events.take(1), pipeline.events)
        assertInvalid("set \"detection\"") { Pipeline(jobModel("quarters"), perSecond, 16_000).findEvents(pcm) }
    }

    @Test
    fun channelsAreMixedOrChosen() {
        val stereo = ShortArray(2 * pcm.size) { if (it % 2 == 1) pcm[it / 2] else 0 }
        fun vectors(source: Source, all: ShortArray) =
            Embedder(jobModel("quarters"), perSecond, source).inChunks(all).flatten()
        val mono = vectors(Source(48_000), pcm)
        assertEquals(mono, vectors(Source(48_000, 2).only(1), stereo))
        assertClose(FloatArray(4) { mono[1].values[it] / 2 }, vectors(Source(48_000, 2), stereo)[1].values)
        val enhancer = Enhancer(jobModel("denoiser"), PipelineSettings.preset("gtcrn"), Source(48_000, 2))
        assertEquals(pcm.size, enhancer.compute(stereo).size)
        assertInvalid("ends after 1") { enhancer.compute(stereo.copyOf(999)) }
        assertInvalid("no channel 2") { Pipeline(jobModel("quarters"), perSecond, Source(48_000, 2).only(2)) }
    }

    @Test
    fun aPresetCanBeChanged() {
        assertTrue("gtcrn" in PipelineSettings.presets())
        assertInvalid("silero-vad") { PipelineSettings.preset("silero") }
        val short = silero.toBuilder().segments(Segmentation().maxSpeech(0.6)).build()
        val padded = short.toBuilder().segments(Segmentation().padding(0.0)).build()
        assertEquals(JSONObject(silero.toJson()).keySet() + "segments", JSONObject(padded.toJson()).keySet())
        assertEquals(setOf("max_speech", "padding"), JSONObject(padded.toJson()).getJSONObject("segments").keySet())
        assertTrue(Segmenter(jobModel("voice"), padded, 48_000).compute(pcm).size > 2)
        val inside = perSecond.toBuilder().output("rows").build()
        assertEquals(4000, Embedder(inside.loadModel(jobsFolder.resolve("quarters.onnx")), inside, 16_000).size)
    }
}
