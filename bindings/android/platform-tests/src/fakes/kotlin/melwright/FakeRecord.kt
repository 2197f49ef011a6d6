package melwright

import android.media.AudioRecord
import android.media.AudioRecordingConfiguration
import org.robolectric.annotation.Implementation
import org.robolectric.annotation.Implements
import org.robolectric.annotation.RealObject
import org.robolectric.shadow.api.Shadow
import org.robolectric.util.ReflectionHelpers
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit
import kotlin.math.sin

/** The native half of `AudioRecord`. Its Java half is Android's own. */
@Implements(AudioRecord::class)
@Suppress("ktlint:standard:function-naming", "unused")
class FakeRecord {
    @RealObject
    lateinit var record: AudioRecord

    @Volatile
    var isReleased = false

    @Volatile
    private var isStopped = false

    @Volatile
    private var isSilenced = false

    @Implementation
    fun native_start(event: Int, session: Int) = startStatus.also { all += this }

    @Implementation
    fun native_stop() {
        isStopped = true
    }

    @Implementation
    fun native_release() {
        isReleased = true
    }

    /** It waits for the next block, as the real one does, unless it is stopped. */
    @Implementation
    fun native_read_in_short_array(out: ShortArray, offset: Int, size: Int, isBlocking: Boolean): Int {
        while (!isStopped) {
            val block = blocks.poll(5, TimeUnit.MILLISECONDS) ?: continue
            isSilenced = block.isSilenced
            block.samples.copyInto(out, offset)
            return block.error ?: block.samples.size
        }
        return 0
    }

    @Implementation
    fun getActiveRecordingConfiguration(): AudioRecordingConfiguration =
        Shadow.newInstanceOf(AudioRecordingConfiguration::class.java)
            .also { ReflectionHelpers.setField(it, "mClientSilenced", isSilenced) }

    class Block(val samples: ShortArray, val isSilenced: Boolean = false, val error: Int? = null)

    companion object {
        val all = CopyOnWriteArrayList<FakeRecord>()
        val blocks = LinkedBlockingQueue<Block>()
        var startStatus = 0

        fun reset() {
            all.clear()
            blocks.clear()
            startStatus = 0
        }

        /** Queues a tone at 48 kHz, in blocks of 20 ms. */
        fun hear(seconds: Double, level: Double, isSilenced: Boolean = false) = repeat((seconds * 50).toInt()) {
            blocks += Block(ShortArray(960) { (level * 32767 * sin(it * Math.PI / 48)).toInt().toShort() }, isSilenced)
        }

        @JvmStatic
        @Implementation
        fun native_get_min_buff_size(rate: Int, channels: Int, encoding: Int) = rate / 50 * 2
    }
}
