package melwright

import melwright.calls.Kaldi
import melwright.calls.Librosa
import melwright.calls.Plain
import melwright.calls.Tf
import melwright.calls.Torchaudio
import melwright.calls.Transformers
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File

class RecipeTest {
    private fun assertWrites(steps: String, recipe: Recipe) = assertSameBits(
        Spectrogram.compute(clip.samples, Recipe.fromJson("""{"sample_rate": 16000, "steps": [$steps]}""")).values,
        Spectrogram.compute(clip.samples, recipe).values,
    )

    @Test
    fun typedCallsAreTheirJson() {
        assertWrites(
            """{"call": "librosa.feature.melspectrogram", "sr": 16000, "window": ["kaiser", 4], "norm": "inf"},
               {"call": "librosa.power_to_db", "ref": "max", "top_db": null}, {"call": "normalize", "mean": 1, "std": 2}""",
            Recipe.of(
                16_000,
                Librosa.Melspectrogram().sr(16e3).window(Librosa.Window.kaiser(4.0))
                    .norm(Librosa.MelNorm.p(Double.POSITIVE_INFINITY)),
                Librosa.PowerToDb().reference(Librosa.Reference.MAX).topDb(null),
                Plain.Normalize(1.0, 2.0),
            ),
        )
        val mel = Torchaudio.MelSpectrogram().nMels(40).wkwargs(Torchaudio.WindowOptions().periodic(false))
        assertWrites(
            """{"call": "torchaudio.transforms.MFCC", "n_mfcc": 2, "melkwargs": {"n_mels": 40, "wkwargs": {"periodic": false}}},
               {"call": "filter_bank", "weights": [[0.1], [2]]}""",
            Recipe.builder(16_000).then(Torchaudio.Mfcc().nMfcc(2).melkwargs(mel))
                .then(Plain.FilterBank(arrayOf(floatArrayOf(0.1f), floatArrayOf(2f)))).build(),
        )
        assertWrites(
            """{"call": "torchaudio.compliance.kaldi.mfcc", "snip_edges": false, "num_ceps": 7, "window_type": "hamming"}""",
            Recipe.of(16_000, Kaldi.Mfcc().snipEdges(false).numCeps(7).windowType(Kaldi.Window.HAMMING)),
        )
        assertWrites(
            """{"call": "transformers.WhisperFeatureExtractor", "padding": "do_not_pad"}""",
            Recipe.of(16_000, Transformers.WhisperFeatureExtractor().padding(Transformers.Padding.DO_NOT_PAD)),
        )
    }

    @Test
    fun presetsSurviveTheirJson() {
        assertTrue("whisper-80" in Recipe.presets())
        Recipe.presets().keys.map(Recipe::preset).forEach { assertEquals(it, Recipe.fromJson(it.toJson())) }
    }

    @Test
    fun mistakesThrowWithRustsMessage() {
        assertInvalid("did you mean \"yamnet\"") { Recipe.preset("yamnett") }
        assertInvalid("é🎤") { Recipe.preset("é🎤") }
        assertInvalid("step 1 (tf.signal.stft)") { Recipe.of(16_000, Tf.Stft(-1, 1)) }
        assertInvalid("factor") { Recipe.of(16_000, Plain.Scale(Double.NaN)) }
        assertFails<MelwrightException.Limit>("limit") { Recipe.of(16_000, Tf.Stft(1 shl 30, 1)) }
        assertFails<MelwrightException.Unsupported>("version 99") { Recipe.fromJson("""{"version": 99}""") }
        assertFails<MelwrightException.Io>("missing.wav") { Audio.open(File("missing.wav")) }
        assertInvalid("") { Audio.fromBytes(clipFile.readBytes().copyOf(20)) }
    }

    @Test
    fun verificationNamesTheSlip() {
        val reference = rustFeatures(clipFile, magnitudes())
        val same = Verification.run(magnitudes(), clip, Expected(reference.shape, reference.floats()))
        assertTrue(same.agrees)
        assertEquals(0f, same.worstError)

        val periodic = Recipe.of(16_000, Tf.Stft(2048, 512).padEnd(true), Plain.Abs())
        val slipped = Verification.run(periodic, clip, Expected.fromNpy(reference.bytes))
        assertFalse(slipped.agrees)
        assertTrue("$slipped", "periodic" in slipped.causes.single() && slipped.causes.single() in "$slipped")
        assertSameBits(slipped.expected.values, Spectrogram.compute(clip.samples, slipped.mendedRecipe!!).values)
        assertInvalid("") { Verification.run(periodic, clip, Expected(intArrayOf(2, 2), FloatArray(3))) }
    }
}
