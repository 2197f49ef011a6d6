package melwright

import melwright.calls.Librosa
import melwright.calls.Plain
import melwright.calls.PythonSpeechFeatures
import melwright.calls.Tf
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertNull
import org.junit.Test
import java.io.File

/** Branches, times, pixels, resampling and writing. */
class AroundFeaturesTest {
    @Test
    fun branchesAndMusicHaveRustsBits() {
        val branches = listOf(
            listOf(Librosa.ChromaStft().sr(16_000.0).norm(Librosa.Norm.p(2.0))),
            listOf(Librosa.Rms().padMode(Plain.PadMode.REFLECT), PythonSpeechFeatures.Delta(2)),
        )
        val typed = Recipe.of(16_000, Plain.Concatenate(branches))
        val written = """{"sample_rate": 16000, "steps": [{"call": "concatenate", "branches": [
            [{"call": "librosa.feature.chroma_stft", "sr": 16000, "norm": 2}],
            [{"call": "librosa.feature.rms", "pad_mode": "reflect"}, {"call": "python_speech_features.delta", "N": 2}]
        ]}]}"""
        val expected = rustFeatures(clipFile, Recipe.fromJson(written)).floats()
        assertSameBits(expected, Spectrogram.compute(clip.samples, typed).values)
    }

    @Test
    fun framesHaveTimes() {
        val uncentred = Librosa.Stft().center(false)
        assertEquals(0.16, Spectrogram(Recipe.of(16_000, uncentred), 48_000).frameTime(3)!!, 1e-12)
        assertNull(Spectrogram(Recipe.of(16_000, uncentred, Plain.Mean())).frameTime(0))
    }

    @Test
    fun featuresBecomePixels() {
        val spectrogram = Spectrogram(Recipe.of(16_000, Tf.Stft(2, 2).windowFn(null), Plain.Real()))
        val features = spectrogram.compute(floatArrayOf(0.25f, 0.25f, 0.25f, -0.25f, 0f, 0f))
        val (dark, bright) = 0xff000004.toInt() to 0xfffcfdbf.toInt()
        assertArrayEquals(intArrayOf(dark, bright, dark, bright, dark, dark), spectrogram.paint(features))

        val out = IntArray(5)
        spectrogram.paint(features.values, 2, Palette(-2f, -1f), out)
        assertArrayEquals(intArrayOf(bright, bright, bright, bright, 0), out)
        assertInvalid("5 pixels") { spectrogram.paint(features.values, 3, Palette(0f, 1f), out) }
        assertInvalid("from 1 to 0") { spectrogram.paint(features, Palette(1f, 0f)) }
        assertInvalid("2 bins") { spectrogram.paint(Spectrogram.compute(clip.samples, magnitudes())) }
        assertFails<IndexOutOfBoundsException>("4") { spectrogram.paint(features.values, 4, Palette(0f, 1f), out) }
    }

    @Test
    fun aResamplerGivesTheBitsOfTheWholeClip() {
        val expected = clip.resampled(44_100).samples
        Resampler(clip.sampleRate, 44_100).use { resampler ->
            assertEquals(0, resampler.outputForPush(resampler.delay))
            val out = FloatArray(expected.size)
            var written = 0
            for ((offset, length) in chunks(clip.samples.size, 700)) {
                written += resampler.push(clip.samples, out, offset, length, written)
            }
            resampler.finish(out, written)
            assertSameBits(expected, out)
            assertSameBits(expected, resampler.push(clip.samples.toPcm()) + resampler.finish())
        }
    }

    @Test
    fun aWavFileIsWrittenInPieces() {
        val file = temporaryFile(".wav")
        WavWriter(file, clip.sampleRate).use { writer ->
            val pcm = clip.samples.toPcm()
            chunks(pcm.size, 3000).forEach { (offset, length) -> writer.write(pcm, offset, length) }
            assertEquals(pcm.size.toLong(), writer.written)
        }
        assertArrayEquals(clip.toWavBytes(), file.readBytes())

        for ((format, kept) in listOf(WavFormat.F32 to -3f, WavFormat.I16 to -1f)) {
            val writer = WavWriter(file, 8000, format)
            writer.write(floatArrayOf(0.5f, -3f))
            repeat(2) { writer.close() }
            assertSameBits(floatArrayOf(0.5f, kept), Audio.open(file).samples)
            assertEquals(if (format == WavFormat.I16) 1L else 0L, writer.clipped)
            assertFails<IllegalStateException>("WavWriter is closed") { writer.write(FloatArray(1)) }
        }
        assertFails<MelwrightException.Io>("no-such") { WavWriter(File("no-such/folder.wav"), 8000) }
    }
}
