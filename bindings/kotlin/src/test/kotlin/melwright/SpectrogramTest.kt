package melwright

import melwright.calls.Librosa
import melwright.calls.Plain
import melwright.calls.Tf
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertNull
import org.junit.Assert.assertSame
import org.junit.Test
import java.nio.ByteBuffer
import kotlin.math.abs

class SpectrogramTest {
    private val complex = Recipe.of(16_000, Librosa.Stft().nFft(400))
    private val streamable = listOf(magnitudes(), complex, Recipe.preset("yamnet"), Recipe.preset("kaldi-fbank-80"))
    private val pcm = clip.samples.toPcm()

    @Test
    fun wholeClipsHaveRustsBits() {
        for (recipe in streamable + Recipe.preset("whisper-80")) {
            val expected = rustFeatures(clipFile, recipe)
            for (features in listOf(Spectrogram.compute(clip.samples, recipe), Spectrogram.compute(pcm, recipe))) {
                assertArrayEquals(expected.shape, intArrayOf(features.frames, features.bins))
                assertSameBits(expected.floats(), features.values)
            }
        }
    }

    @Test
    fun streamsOf48KilohertzHaveRustsBits() {
        val file = temporaryFile(".wav", clip.resampled(48_000).toWavBytes())
        val samples = Audio.open(file).samples.toPcm()
        for (recipe in streamable) {
            val expected = rustFeatures(file, recipe).floats()
            val stream = Spectrogram(recipe, 48_000).use { it.stream() }
            for (longest in listOf(480, 20_000)) {
                val out = FloatArray(expected.size)
                var written = 0
                for ((offset, length) in chunks(samples.size, longest)) {
                    val promised = stream.framesForPush(length)
                    assertEquals(promised, stream.push(samples, out, offset, length, written))
                    written += promised * stream.valuesPerFrame
                }
                assertEquals(stream.framesForFinish(), stream.finish(out, written))
                assertSameBits(expected, out)
            }
        }
    }

    @Test
    fun aStreamFillsBuffersAndMakesArrays() {
        val whole = Spectrogram.compute(clip.samples, magnitudes()).values
        val stream = Spectrogram(magnitudes()).stream()
        assertEquals(2048, stream.delay)
        stream.push(pcm)
        stream.reset()
        assertSameBits(whole, stream.push(clip.samples).values + stream.finish().values)

        val buffer = directBuffer(whole.size * 4)
        buffer.position(stream.push(clip.samples, buffer) * stream.valuesPerFrame * 4)
        stream.finish(buffer)
        assertSameBits(whole, FloatArray(whole.size) { buffer.getFloat(4 * it) })
    }

    @Test
    fun aPartialStreamIsCompleted() {
        val spectrogram = Spectrogram(Recipe.of(16_000, Librosa.Melspectrogram(), Librosa.PowerToDb()))
        assertFails<MelwrightException.Unsupported>("librosa.power_to_db") { spectrogram.stream() }
        val partial = spectrogram.partialStream().use { it.push(pcm).values + it.finish().values }
        assertSameBits(spectrogram.compute(pcm).values, spectrogram.complete(partial).values)
    }

    @Test
    fun offsetsChooseWhatIsReadAndWritten() {
        val spectrogram = Spectrogram(Recipe.preset("yamnet"))
        val expected = spectrogram.compute(pcm.copyOfRange(1001, 9001)).values
        val out = FloatArray(expected.size + 5) { 7f }
        assertEquals(spectrogram.framesFor(8000), spectrogram.computeInto(pcm, out, 1001, 8000, outOffset = 3))
        assertSameBits(floatArrayOf(7f, 7f, 7f) + expected + floatArrayOf(7f, 7f), out)

        val buffer = directBuffer(1 + expected.size * 4).apply { position(1) }
        spectrogram.computeInto(clip.samples, buffer, 1001, 8000)
        assertEquals(1, buffer.position())
        assertSameBits(expected, FloatArray(expected.size) { buffer.getFloat(1 + 4 * it) })
    }

    @Test
    fun layoutsTransposeAndQuantize() {
        val spectrogram = Spectrogram(Recipe.preset("yamnet"))
        val features = spectrogram.compute(pcm)
        val transposed = FloatArray(features.values.size) { features[it % features.frames, it / features.frames] }
        val layout = Layout(AxisOrder.BINS_FIRST)
        assertSameBits(
            transposed,
            FloatArray(transposed.size).also {
                spectrogram.computeInto(pcm, it, layout = layout)
            },
        )

        val buffer = directBuffer(2 * transposed.size)
        val readers = mapOf<DataType, (Int) -> Int>(
            DataType.I8 to { buffer[it].toInt() },
            DataType.U8 to { buffer[it].toInt() and 255 },
            DataType.I16 to { buffer.getShort(2 * it).toInt() },
        )
        for ((type, read) in readers) {
            val zeroPoint = if (type == DataType.U8) 200 else -3
            spectrogram.computeInto(pcm, buffer, layout = layout.quantized(0.125f, zeroPoint, type))
            assertArrayEquals(transposed, FloatArray(transposed.size) { (read(it) - zeroPoint) * 0.125f }, 0.0626f)
        }
        assertInvalid("not F64") { layout.quantized(1f, 0, DataType.F64) }
        assertInvalid("ByteBuffer") { spectrogram.computeInto(pcm, transposed, layout = layout.quantized(1f, 0)) }
    }

    @Test
    fun featuresAreIndexedByFrameAndBin() {
        val features = Spectrogram.compute(pcm, complex)
        assertEquals(FeatureKind.COMPLEX, features.kind)
        assertSameBits(features.frame(50).copyOfRange(6, 8), floatArrayOf(features[50, 3], features.imaginary(50, 3)))
        assertEquals(features.values[50 * 402 + 6], features[50, 3])
        assertFails<IndexOutOfBoundsException>("[0, 201]") { features[0, 201] }
        assertEquals(FeatureKind.SAMPLES, Spectrogram.compute(pcm, Recipe.of(16_000, Plain.Abs())).kind)
        assertEquals(0, Spectrogram.compute(ShortArray(0), Recipe.preset("yamnet")).frames)
    }

    @Test
    fun aPlanDescribesItself() {
        val spectrogram = Spectrogram(magnitudes(), 48_000)
        assertEquals(16_000.0 / 512, spectrogram.frameRate, 1e-9)
        assertEquals(8000f, spectrogram.binFrequencies()?.last())
        assertEquals(20f, spectrogram.decibelFactor)
        assertEquals(400 + 9 * 160, Spectrogram(Recipe.preset("yamnet")).samplesFor(10))
        assertNull(Spectrogram(Recipe.preset("whisper-80")).samplesFor(3001))
    }

    @Test
    fun recipesInALoopAreCheckedOnce() {
        assertSame(magnitudes(), magnitudes())
        assertSame(Recipe.preset("vggish"), Recipe.preset("vggish"))
        repeat(40) {
            val bins = Spectrogram.compute(pcm, Recipe.of(16_000, Tf.Stft(64, 64).fftLength(64 + it % 20 * 2))).bins
            assertEquals(33 + it % 20, bins)
        }
    }

    @Test
    fun wrongLengthsThrowAndTakeNothing() {
        val spectrogram = Spectrogram(Recipe.preset("yamnet"))
        val stream = spectrogram.stream()
        assertInvalid("64") { spectrogram.computeInto(pcm, FloatArray(63), length = 400) }
        assertInvalid("64") { stream.push(pcm, FloatArray(63), length = 400) }
        assertEquals(1, stream.push(pcm, FloatArray(64), length = 400))
        assertInvalid("-1") { spectrogram.framesFor(-1) }
        assertInvalid("sourceRate") { Spectrogram(magnitudes(), -8000) }
        for ((offset, length) in listOf(-1 to 1, 0 to -1, 1 to pcm.size, Int.MAX_VALUE to Int.MAX_VALUE)) {
            assertFails<IndexOutOfBoundsException>("offset $offset") { spectrogram.compute(pcm, offset, length) }
            assertFails<IndexOutOfBoundsException>("offset $offset") { stream.push(pcm, FloatArray(1), offset, length) }
        }
        assertFails<MelwrightException.Limit>("limit") {
            Spectrogram.compute(ShortArray(200_000), Recipe.of(16_000, Tf.Stft(65_536, 1)))
        }
    }

    @Test
    fun unfitBuffersAreRefused() {
        val spectrogram = Spectrogram(Recipe.preset("yamnet"))
        assertInvalid("allocateDirect") { spectrogram.computeInto(pcm, ByteBuffer.allocate(1 shl 20)) }
        assertInvalid("nativeOrder") { spectrogram.computeInto(pcm, ByteBuffer.allocateDirect(1 shl 20)) }
        assertInvalid("read-only") { spectrogram.computeInto(pcm, directBuffer(1 shl 20).asReadOnlyBuffer()) }
        assertInvalid("64") { spectrogram.computeInto(pcm, directBuffer(1 shl 20).apply { limit(255) }, length = 400) }
    }

    @Test
    fun theInverseRestoresTheSignal() {
        val frames = Spectrogram.compute(clip.samples, complex).values
        val inverse = InverseStft(complex)
        val whole = inverse.compute(frames, clip.samples.size)
        assertArrayEquals(clip.samples, whole, 1e-5f)

        val stream = inverse.stream()
        val out = FloatArray(stream.maxSamples(1))
        val pushed = (frames.indices step inverse.valuesPerFrame).flatMap {
            out.take(stream.push(frames, out, it, inverse.valuesPerFrame))
        }
        assertSameBits(whole, pushed.toFloatArray() + stream.finish(clip.samples.size))
        val louder = InverseStft.unnormalized(complex).compute(frames, clip.samples.size)
        assertEquals(1.5f, louder.maxOf { abs(it) } / whole.maxOf { abs(it) }, 1e-3f)
    }
}
