package melwright

import android.app.Application
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Before
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.RuntimeEnvironment
import org.robolectric.annotation.Config

@RunWith(RobolectricTestRunner::class)
@Config(sdk = [35], shadows = [FakeRecord::class, FakeExtractor::class, FakeCodec::class])
abstract class PlatformTest {
    protected val context: Application get() = RuntimeEnvironment.getApplication()

    @Before
    fun resetFakes() {
        FakeRecord.reset()
        resetMedia()
        FakeDocuments.install()
    }

    protected inline fun <reified T : Throwable> assertFails(words: String, crossinline call: () -> Any?): T =
        assertThrows(T::class.java) { call() }.also { assertTrue(it.message, words in it.message.orEmpty()) }
}
