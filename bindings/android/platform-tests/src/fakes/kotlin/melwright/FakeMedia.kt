package melwright

import android.media.MediaCodec
import android.media.MediaExtractor
import android.media.MediaFormat
import org.robolectric.annotation.Implementation
import org.robolectric.annotation.Implements
import org.robolectric.shadows.ShadowMediaCodec
import java.io.FileDescriptor
import java.io.FileInputStream
import java.io.IOException
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.channels.FileChannel
import java.util.concurrent.atomic.AtomicInteger

/** The bytes in a packet: whole samples of every type, in one to three channels. */
const val PACKET = 7200

/** An extractor that reads the descriptor that it is given. It knows plain WAV files, and calls their track AAC. */
@Implements(MediaExtractor::class)
@Suppress("ktlint:standard:function-naming", "unused")
class FakeExtractor {
    private lateinit var data: ByteBuffer
    private lateinit var tracks: List<MediaFormat>
    private var selected = -1

    @Implementation
    fun __constructor__() {
        open.incrementAndGet()
    }

    @Implementation
    fun release() {
        open.decrementAndGet()
    }

    @Implementation
    fun setDataSource(descriptor: FileDescriptor, offset: Long, length: Long) {
        data = FileInputStream(descriptor).channel.map(FileChannel.MapMode.READ_ONLY, offset, length)
        if (length < HEADER || data.getInt(0) != 0x52494646) throw IOException("Failed to instantiate extractor.")
        data.order(ByteOrder.LITTLE_ENDIAN).position(HEADER)
        val (channels, rate) = data.getShort(22).toInt() to data.getInt(24)
        val audio = MediaFormat.createAudioFormat(MediaFormat.MIMETYPE_AUDIO_AAC, rate, channels)
        audio.setLong(MediaFormat.KEY_DURATION, data.getInt(40) * 1_000_000L / data.getInt(28))
        tracks = arrange(audio)
        ShadowMediaCodec.addDecoder(
            MediaFormat.MIMETYPE_AUDIO_AAC,
            ShadowMediaCodec.CodecConfig(PACKET, PACKET) { packet, out -> out.put(packet) },
        )
    }

    @Implementation
    fun getTrackCount() = tracks.size

    @Implementation
    fun getTrackFormat(index: Int) = tracks[index]

    @Implementation
    fun selectTrack(index: Int) {
        selected = index
    }

    @Implementation
    fun readSampleData(out: ByteBuffer, offset: Int): Int {
        val isAudio = tracks.getOrNull(selected)?.containsKey(MediaFormat.KEY_SAMPLE_RATE) == true
        if (!isAudio || !data.hasRemaining()) return -1
        val packet = ByteArray(minOf(PACKET, data.remaining())).also { data.duplicate().get(it) }
        out.put(packet)
        return packet.size
    }

    @Implementation
    fun advance() = data.position(minOf(data.limit(), data.position() + PACKET)).hasRemaining()

    companion object {
        private const val HEADER = 44
        val open = AtomicInteger()

        /** The file's tracks. */
        var arrange: (audio: MediaFormat) -> List<MediaFormat> = ::listOf
    }
}

/** Robolectric's codec, which copies its input, with a format that can change. */
@Implements(MediaCodec::class)
@Suppress("ktlint:standard:function-naming", "unused")
class FakeCodec : ShadowMediaCodec() {
    private var packets = 0
    private var format: MediaFormat? = null

    @Implementation
    override fun native_start() = super.native_start().also { open.incrementAndGet() }

    @Implementation
    fun native_release() {
        open.decrementAndGet()
    }

    @Implementation
    override fun native_dequeueOutputBuffer(info: MediaCodec.BufferInfo, timeout: Long): Int {
        check(packets != failsAt) { "a damaged packet" }
        format = changes.remove(packets)
            ?: return super.native_dequeueOutputBuffer(info, timeout).also { if (it >= 0) packets++ }
        return MediaCodec.INFO_OUTPUT_FORMAT_CHANGED
    }

    @Implementation
    override fun getOutputFormat(): MediaFormat = format ?: super.getOutputFormat()

    companion object {
        val open = AtomicInteger()

        /** The output's format, from each of these packets on. */
        val changes = mutableMapOf<Int, MediaFormat>()
        var failsAt = -1
    }
}

fun resetMedia() {
    FakeExtractor.arrange = ::listOf
    FakeExtractor.open.set(0)
    FakeCodec.open.set(0)
    FakeCodec.changes.clear()
    FakeCodec.failsAt = -1
}
