package melwright.sample

import android.Manifest.permission.RECORD_AUDIO
import android.app.Activity
import android.content.Intent
import android.content.pm.PackageManager
import android.media.AudioRecord
import android.net.Uri
import android.view.View
import android.widget.Button
import android.widget.TextView
import melwright.sample.logic.asset
import org.json.JSONObject
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import org.junit.runner.RunWith
import org.robolectric.Robolectric
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Config
import org.robolectric.annotation.Implementation
import org.robolectric.annotation.Implements
import org.robolectric.shadows.ShadowLooper
import java.io.File
import java.util.concurrent.Semaphore

/** A microphone that hears silence, at about the real pace. */
@Implements(AudioRecord::class, callThroughByDefault = false)
class SilentRecord {
    @Implementation
    fun getState() = AudioRecord.STATE_INITIALIZED

    @Implementation
    fun getRecordingState() = AudioRecord.RECORDSTATE_RECORDING

    @Implementation
    fun read(samples: ShortArray, offset: Int, length: Int) = length.also { Thread.sleep(20) }

    @Implementation
    fun release() = released.release()

    companion object {
        val released = Semaphore(0)

        /** AudioRecord's constructor refuses the zero that this would give if it were left out. */
        @JvmStatic
        @Implementation
        fun getChannelMaskFromLegacyConfig(config: Int, allowLegacy: Boolean) = config
    }
}

@RunWith(RobolectricTestRunner::class)
@Config(sdk = [24], shadows = [SilentRecord::class])
class ScreensTest {
    private fun Activity.press(label: String) {
        val found = ArrayList<View>().also { window.decorView.findViewsWithText(it, label, View.FIND_VIEWS_WITH_TEXT) }
        assertTrue(found.single { it is Button && it.text == label }.performClick())
    }

    private fun Activity.pick(label: String, content: ByteArray) {
        press("$label…")
        val file = Uri.parse("content://files/$label")
        shadowOf(contentResolver).registerInputStream(file, content.inputStream())
        shadowOf(this).receiveResult(shadowOf(this).nextStartedActivity, Activity.RESULT_OK, Intent().setData(file))
    }

    private fun Activity.awaitLog(words: String) {
        val log = findViewById(android.R.id.text1) as TextView
        repeat(6000) {
            ShadowLooper.runUiThreadTasks()
            if (words in log.text) return
            Thread.sleep(10)
        }
        throw AssertionError("no \"$words\" in: ${log.text}")
    }

    @Test
    fun theClipAndPickedFilesAreAnalysed() {
        val screen = Robolectric.setupActivity(MainActivity::class.java)
        screen.press("Clip")
        screen.awaitLog("8 5 8 7")
        screen.pick("Settings", """{"sample_rate": 16000, "output": "logits", "activation": "softmax"}""".toByteArray())
        screen.pick("WAV", asset("digits.wav"))
        screen.awaitLog("s  10 0.")
        screen.pick("Settings", """{"hopp": 1}""".toByteArray())
        screen.awaitLog("did you mean \"hop\"")
    }

    @Test
    fun listeningNeedsThePermissionAndEndsWithThePause() {
        val controller = Robolectric.buildActivity(MainActivity::class.java).setup()
        val screen = controller.get()
        screen.onRequestPermissionsResult(0, arrayOf(RECORD_AUDIO), intArrayOf(PackageManager.PERMISSION_DENIED))
        screen.awaitLog("Without the microphone permission")
        shadowOf(screen.application).grantPermissions(RECORD_AUDIO)
        screen.press("Listen")
        screen.awaitLog("0.00-2.50 s")
        controller.pause().resume()
        screen.press("Clip")
        screen.awaitLog("8 5 8 7")
        assertEquals(1, SilentRecord.released.availablePermits())
    }

    @Test
    fun theVerifyScreenShowsTheReport() {
        val screen = Robolectric.setupActivity(VerifyActivity::class.java)
        screen.awaitLog("The features agree")
        screen.pick("Recipe", melwright.Recipe.preset("vggish").toJson().toByteArray())
        screen.press("Compare")
        screen.awaitLog("offset should be 0.001")
    }

    @Test
    fun anIntentStartsTheBenchmark() {
        val intent = Intent().putExtra("run", true).putExtra("millis", 0)
        val screen = Robolectric.buildActivity(BenchmarkActivity::class.java, intent).setup().get()
        screen.awaitLog("Written to")
        val report = JSONObject(File(screen.getExternalFilesDir(null), "benchmark.json").readText())
        assertEquals(24, report["android_api"])
        assertTrue(report.getJSONArray("workloads").getJSONObject(0).getDouble("baseline_ns_per_frame") > 0)
        assertTrue(report.getJSONObject("model").getJSONObject("unfused").getDouble("p99_ns_per_run") > 0)
    }
}
