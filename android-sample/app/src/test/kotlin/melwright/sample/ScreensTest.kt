package melwright.sample

import android.Manifest.permission.RECORD_AUDIO
import android.app.Activity
import android.content.ClipData
import android.content.Intent
import android.content.pm.PackageManager.PERMISSION_DENIED
import android.graphics.Bitmap
import android.graphics.Canvas
import android.net.Uri
import android.view.View
import android.widget.Button
import android.widget.ProgressBar
import android.widget.TextView
import melwright.Audio
import melwright.FakeCodec
import melwright.FakeDocuments
import melwright.FakeExtractor
import melwright.FakeRecord
import melwright.Recipe
import melwright.repository
import melwright.resetMedia
import melwright.sample.logic.cleanFile
import melwright.tone
import melwright.wavOf
import org.json.JSONObject
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Before
import org.junit.Test
import org.junit.runner.RunWith
import org.robolectric.Robolectric
import org.robolectric.RobolectricTestRunner
import org.robolectric.RuntimeEnvironment
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Config
import org.robolectric.annotation.GraphicsMode
import org.robolectric.shadows.ShadowLooper
import java.io.File

/** It also leaves a picture of each screen in `target/screens`. */
@RunWith(RobolectricTestRunner::class)
@GraphicsMode(GraphicsMode.Mode.NATIVE)
@Config(
    sdk = [35],
    qualifiers = "w360dp-h740dp-hdpi",
    shadows = [FakeRecord::class, FakeExtractor::class, FakeCodec::class],
)
class ScreensTest {
    private val app get() = RuntimeEnvironment.getApplication()
    private val jobs = repository.resolve("bindings/kotlin/fixtures/jobs")
    private val whisper = repository.resolve("tests/fixtures/speech/whisper")

    @Before
    fun resetFakes() {
        FakeRecord.reset()
        resetMedia()
        FakeDocuments.install()
    }

    private fun await(what: () -> String, isDone: () -> Boolean) {
        repeat(30_000) {
            if (isDone()) return
            ShadowLooper.runMainLooperOneTask()
            if (ShadowLooper.shadowMainLooper().isIdle) Thread.sleep(2)
        }
        throw AssertionError(what())
    }

    private val Activity.log get() = findViewById<TextView>(android.R.id.text1).text

    private fun Activity.awaitLog(words: String) = await({ "no \"$words\" in: $log" }) { words in log }

    private fun Activity.press(label: String) {
        val found = ArrayList<View>().also { window.decorView.findViewsWithText(it, label, View.FIND_VIEWS_WITH_TEXT) }
        val button = found.single { it is Button && it.text == label }
        await({ "$label stays disabled: $log" }) { button.isEnabled }
        button.performClick()
    }

    private fun Activity.pick(label: String, files: List<Uri>) {
        press("$label…")
        val clip = ClipData.newRawUri("", files[0]).apply { files.drop(1).forEach { addItem(ClipData.Item(it)) } }
        val result = Intent().setData(files[0]).apply { clipData = clip }
        shadowOf(this).receiveResult(shadowOf(this).nextStartedActivity, Activity.RESULT_OK, result)
    }

    private fun Activity.pick(label: String, vararg files: File) = pick(label, files.map(FakeDocuments::document))

    private fun textFile(name: String, text: String) = File(app.cacheDir, name).apply { writeText(text) }

    private fun Activity.draw(name: String): Bitmap {
        val view = window.decorView
        val (width, height) = resources.displayMetrics.run { widthPixels to heightPixels }
        view.measure(width or View.MeasureSpec.EXACTLY, height or View.MeasureSpec.EXACTLY)
        view.layout(0, 0, width, height)
        view.jumpDrawablesToCurrentState()
        val bitmap = Bitmap.createBitmap(width, height, Bitmap.Config.ARGB_8888).also { view.draw(Canvas(it)) }
        val file = repository.resolve("target/screens").apply { mkdirs() }.resolve("$name.png")
        file.outputStream().use { bitmap.compress(Bitmap.CompressFormat.PNG, 100, it) }
        return bitmap
    }

    private fun main() = Robolectric.buildActivity(MainActivity::class.java).setup()

    @Test
    fun theClipAndPickedFilesAreAnalysedAndDrawn() {
        val screen = main().get()
        screen.press("Clip")
        screen.awaitLog("0.00-2.18 s  8 5 8 7")
        val picture = screen.draw("classes")
        assertTrue((0 until picture.width).map { picture.getPixel(it, picture.width / 4) }.toSet().size > 50)
        val settings = textFile("a.json", """{"sample_rate": 16000, "output": "logits", "activation": "softmax"}""")
        val labels = textFile("a.txt", "0 1 2 3 4 5 6 7 8 9 blank".replace(' ', '\n'))
        screen.pick("Model", settings, repository.resolve("assets/digits_ctc.pb"), labels)
        screen.pick("File", repository.resolve("assets/digits.wav"))
        screen.awaitLog("s  blank 0.")
        screen.pick("Model", textFile("b.json", """{"hopp": 1}"""))
        screen.awaitLog("did you mean \"hop\"")
    }

    @Test
    fun aRefusedPermissionLeavesTheRestWorking() {
        val screen = main().get()
        screen.press("Listen")
        val request = shadowOf(screen).lastRequestedPermission
        @Suppress("DEPRECATION")
        screen.onRequestPermissionsResult(request.requestCode, arrayOf(RECORD_AUDIO), intArrayOf(PERMISSION_DENIED))
        screen.awaitLog("Without the microphone permission")
        screen.press("Clip")
        screen.awaitLog("8 5 8 7")
        assertTrue(FakeRecord.all.isEmpty())
    }

    @Test
    fun liveSegmentsSurviveARotationAndEndInTheBackground() {
        shadowOf(app).grantPermissions(RECORD_AUDIO)
        val controller = main()
        val upright = controller.get()
        upright.press("Segments")
        upright.awaitLog("silero_vad.onnx")
        upright.pick("Model", jobs.resolve("voice.onnx"))
        upright.press("Listen")
        listOf(0.001, 0.9, 0.001).forEach { FakeRecord.hear(1.0, it) }
        upright.awaitLog("s  speech")

        RuntimeEnvironment.setQualifiers("+land")
        val turned = controller.configurationChange().get()
        assertFalse(turned === upright)
        listOf(0.9, 0.001).forEach { FakeRecord.hear(1.0, it) }
        turned.awaitLog("2.95-")
        turned.draw("segments-turned")
        assertEquals(2, turned.log.lines().count { it.endsWith("speech") })
        assertFalse(FakeRecord.all.single().isReleased)

        controller.pause().stop()
        FakeRecord.hear(0.1, 0.001)
        turned.awaitLog("Done.")
        assertTrue(FakeRecord.all.single().isReleased)
    }

    @Test
    fun aWakeWordIsHeardWithItsThreeFiles() {
        shadowOf(app).grantPermissions(RECORD_AUDIO)
        val screen = main().get()
        screen.press("Wake word")
        screen.pick("Model", *jobs.resolve("wake").listFiles()!!)
        screen.press("Listen")
        listOf(0.001, 0.9).forEach { FakeRecord.hear(1.0, it) }
        screen.awaitLog("s  loud 0.")
        screen.draw("wake-word")
        screen.press("Stop")
        FakeRecord.hear(0.1, 0.001)
        screen.awaitLog("Done.")
    }

    @Test
    fun aFileIsDenoised() {
        val screen = main().get()
        screen.press("Denoise")
        screen.pick("Model", jobs.resolve("denoiser.onnx"))
        screen.pick("File", wavOf(tone(220, 2)))
        screen.awaitLog("0.00-2.00 s  written to clean.wav")
        assertEquals(0.4f, Audio.open(cleanFile(app)).samples.max(), 0.01f)
    }

    @Test
    fun aTranscriptionShowsItsProgressAndCanBeCancelled() {
        val screen = main().get()
        screen.press("Transcribe")
        screen.pick("Model", listOf(FakeDocuments.tree(whisper)))
        // Ten seconds of tone in a file of ten minutes.
        val long = wavOf(tone(220, 10) + FloatArray(590 * 16_000))
        screen.pick("File", long)
        val progress = screen.findViewById<ProgressBar>(android.R.id.progress)
        await({ "no progress: ${screen.log}" }) { progress.progress >= 2 }
        screen.draw("transcribe")
        screen.press("Cancel")
        screen.press("Classes")
        assertTrue("${screen.log}", "0.20-1.00 s  Hello" in screen.log && "Done." !in screen.log)
        assertEquals(0, FakeCodec.open.get())
    }

    @Test
    fun theVerifyScreenNamesASlip() {
        val screen = Robolectric.buildActivity(VerifyActivity::class.java).setup().get()
        screen.awaitLog("The features agree")
        screen.pick("Recipe", textFile("recipe.json", Recipe.preset("vggish").toJson()))
        screen.press("Compare")
        screen.awaitLog("offset should be 0.001")
        screen.draw("verify")
    }

    private fun benchmark(intent: Intent): JSONObject {
        intent.putExtra("run", true)
        val screen = Robolectric.buildActivity(BenchmarkActivity::class.java, intent).setup().get()
        screen.awaitLog("Written to")
        screen.draw("benchmark")
        return JSONObject(File(app.getExternalFilesDir(null), "benchmark.json").readText())
    }

    @Test
    fun anIntentStartsTheBenchmark() {
        val report = benchmark(Intent().putExtra("millis", 0))
        assertEquals(35, report["android_api"])
        assertTrue(report.getJSONArray("workloads").getJSONObject(0).getDouble("baseline_ns_per_frame") > 0)
        assertTrue(report.getJSONObject("model").getJSONObject("unfused").getDouble("p99_ns_per_run") > 0)
    }

    @Test
    fun theBenchmarkTimesATranscription() {
        whisper.copyRecursively(File(app.getExternalFilesDir(null), "whisper"))
        wavOf(tone(220, 3)).copyTo(File(app.getExternalFilesDir(null), "talk.m4a"))
        val report = benchmark(Intent().putExtra("speech", "whisper").putExtra("audio", "talk.m4a"))
        val times = report.getJSONObject("transcription")
        assertEquals("Hello world" to 3.0, times["text"] to times.getDouble("audio_seconds"))
        assertTrue(times.getDouble("real_time_factor") > 0)
    }
}
