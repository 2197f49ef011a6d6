package melwright.platform

import android.media.AudioFormat
import android.media.MediaCodec
import android.media.MediaExtractor
import android.media.MediaFormat
import melwright.AudioChunk
import melwright.AudioReader
import melwright.MelwrightException
import melwright.Source
import melwright.ffi.Mixer
import melwright.ffi.NumberType
import melwright.ffi.OpenFile
import melwright.ffi.StretchFile
import java.io.File
import java.io.IOException
import java.util.Locale
import kotlin.math.abs

/** Reads the first audio track of a file through `MediaExtractor` and `MediaCodec`. */
internal class Decoder(private val name: String, private val channel: Int?, openFile: () -> OpenFile) : AudioReader {
    private val extractor = MediaExtractor()
    private val track: MediaFormat
    private lateinit var codec: MediaCodec
    private val output = MediaCodec.BufferInfo()

    /** It is made for the first samples: until then the format may change, as HE-AAC's does from the container's. */
    private var mixer: Mixer? = null
    private var source: Source? = null
    private var isFormatNew = true

    private val notes = mutableListOf<String>()
    private var position = 0L
    private var hasFedAll = false
    private var hasEnded = false
    private var isClosed = false

    init {
        try {
            attach(openFile)
            track = selectTrack()
            startCodec()
        } catch (failure: Throwable) {
            close()
            throw failure
        }
    }

    private val statedSeconds =
        if (track.containsKey(MediaFormat.KEY_DURATION)) track.getLong(MediaFormat.KEY_DURATION) / 1e6 else 0.0

    override fun read(): AudioChunk? {
        check(!isClosed) { "this AudioReader is closed" }
        if (hasEnded) return null
        try {
            decodeHalfASecond()
        } catch (cause: IllegalStateException) {
            throw damaged(cause)
        } catch (cause: IllegalArgumentException) {
            throw damaged(cause)
        }
        val mixer = mixer ?: throw MelwrightException.Invalid("$name: the decoder gave no samples")
        if (hasEnded) finish(mixer)
        val total = statedSeconds.takeIf { it > 0 }
        val chunk = AudioChunk(mixer.take(), mixer.sampleRate, position, notes.toList(), total)
        position += chunk.samples.size
        notes.clear()
        return chunk
    }

    override fun close() {
        if (isClosed) return
        isClosed = true
        if (::codec.isInitialized) codec.release()
        extractor.release()
        mixer?.close()
    }

    private fun attach(openFile: () -> OpenFile) {
        try {
            openFile().use { if (it is StretchFile) extract(it) else extractCopy(it) }
        } catch (cause: IOException) {
            throw MelwrightException.Io("$name cannot be read: $cause").initCause(cause)
        } catch (cause: SecurityException) {
            throw MelwrightException.Io("$name cannot be read: $cause").initCause(cause)
        }
    }

    /** The extractor takes a descriptor of its own. */
    private fun extract(file: StretchFile) {
        try {
            extractor.setDataSource(file.descriptor, file.offset, file.length)
        } catch (cause: IOException) {
            val problem = "$name is damaged, or in no format that this device plays"
            throw MelwrightException.Unsupported(problem).initCause(cause)
        }
    }

    /** The extractor has to seek, which a pipe and a compressed asset cannot. */
    private fun extractCopy(file: OpenFile) {
        val copy = File.createTempFile("melwright", null)
        try {
            val piece = ByteArray(1 shl 16)
            copy.outputStream().use { out ->
                while (true) {
                    if (Thread.interrupted()) throw InterruptedException()
                    out.write(piece, 0, file.read(piece).takeIf { it >= 0 } ?: break)
                }
            }
            copy.inputStream().use { extract(StretchFile(it.fd, 0, copy.length(), null)) }
        } finally {
            copy.delete()
        }
    }

    private fun selectTrack(): MediaFormat {
        val audio = (0 until extractor.trackCount).filter { extractor.getTrackFormat(it).mime.startsWith("audio/") }
        if (audio.isEmpty()) throw MelwrightException.Unsupported("$name has no audio that this device plays")
        if (audio.size > 1) notes += "the file has ${audio.size} audio tracks, of which the first is read"
        extractor.selectTrack(audio.first())
        return extractor.getTrackFormat(audio.first())
    }

    /** The track's format holds the codec's set-up data, and the encoder's delay and padding, which it then cuts. */
    private fun startCodec() {
        try {
            codec = MediaCodec.createDecoderByType(track.mime)
            codec.configure(track, null, null, 0)
            codec.start()
        } catch (cause: Exception) {
            throw MelwrightException.Unsupported("$name: this device cannot decode its ${track.mime}").initCause(cause)
        }
    }

    private fun decodeHalfASecond() {
        var idleRounds = 0
        while (!hasEnded && mixer?.let { it.waiting > it.sampleRate / 2 } != true) {
            if (Thread.interrupted()) throw InterruptedException()
            val hasFed = feed()
            // Waiting while the codec still takes input would make each packet cost the whole timeout.
            val hasDrained = drain(if (hasFed) 0 else WAIT_MICROS)
            idleRounds = if (hasFed || hasDrained) 0 else idleRounds + 1
            check(idleRounds < MOST_IDLE_ROUNDS) { "the decoder has stalled" }
        }
    }

    private fun feed(): Boolean {
        val index = if (hasFedAll) -1 else codec.dequeueInputBuffer(0)
        if (index < 0) return false
        val size = extractor.readSampleData(checkNotNull(codec.getInputBuffer(index)), 0)
        hasFedAll = size < 0
        if (hasFedAll) {
            codec.queueInputBuffer(index, 0, 0, 0, MediaCodec.BUFFER_FLAG_END_OF_STREAM)
        } else {
            val isEncrypted = extractor.sampleFlags and MediaExtractor.SAMPLE_FLAG_ENCRYPTED != 0
            if (isEncrypted) throw MelwrightException.Unsupported("$name is encrypted")
            codec.queueInputBuffer(index, 0, size, extractor.sampleTime, 0)
            extractor.advance()
        }
        return true
    }

    private fun drain(timeoutMicros: Long): Boolean {
        val index = codec.dequeueOutputBuffer(output, timeoutMicros)
        if (index == MediaCodec.INFO_OUTPUT_FORMAT_CHANGED) isFormatNew = true
        if (index < 0) return index != MediaCodec.INFO_TRY_AGAIN_LATER
        if (output.size > 0 && output.flags and MediaCodec.BUFFER_FLAG_CODEC_CONFIG == 0) {
            if (isFormatNew) takeFormat(codec.outputFormat)
            checkNotNull(mixer).push(checkNotNull(codec.getOutputBuffer(index)), output.offset, output.size)
        }
        codec.releaseOutputBuffer(index, false)
        hasEnded = output.flags and MediaCodec.BUFFER_FLAG_END_OF_STREAM != 0
        return true
    }

    private fun takeFormat(format: MediaFormat) {
        val all =
            Source(format.getInteger(MediaFormat.KEY_SAMPLE_RATE), format.getInteger(MediaFormat.KEY_CHANNEL_COUNT))
        val next = channel?.let(all::only) ?: all
        val number = numberType(format)
        val current = mixer?.apply { setFormat(next, number) } ?: Mixer(next, number)
        if (next.sampleRate != source?.sampleRate && next.sampleRate != current.sampleRate) {
            notes += "from ${time()} the file has ${next.sampleRate} Hz, which is resampled to ${current.sampleRate} Hz"
        }
        mixer = current
        source = next
        isFormatNew = false
    }

    private fun numberType(format: MediaFormat): NumberType {
        if (!format.containsKey(MediaFormat.KEY_PCM_ENCODING)) return NumberType.I16
        return when (val encoding = format.getInteger(MediaFormat.KEY_PCM_ENCODING)) {
            AudioFormat.ENCODING_PCM_8BIT -> NumberType.U8
            AudioFormat.ENCODING_PCM_16BIT -> NumberType.I16
            AudioFormat.ENCODING_PCM_FLOAT -> NumberType.F32
            ENCODING_PCM_24BIT_PACKED -> NumberType.I24
            ENCODING_PCM_32BIT -> NumberType.I32
            else -> throw MelwrightException.Unsupported("$name: the decoder gives the unknown encoding $encoding")
        }
    }

    /** The extractor tells of damage only by ending early. */
    private fun finish(mixer: Mixer) {
        mixer.finish()
        if (statedSeconds > 0 && abs(decodedSeconds() - statedSeconds) > LENGTH_TOLERANCE_SECONDS) {
            notes += "the file states ${seconds(statedSeconds)}, but gave ${time()}: it may be cut off or damaged"
        }
    }

    private fun decodedSeconds() = mixer?.let { (position + it.waiting).toDouble() / it.sampleRate } ?: 0.0

    private fun time() = seconds(decodedSeconds())

    private fun damaged(cause: Exception) =
        MelwrightException.Invalid("$name cannot be decoded past ${time()}: $cause").initCause(cause)

    private companion object {
        // AudioFormat has these from API 31.
        const val ENCODING_PCM_24BIT_PACKED = 21
        const val ENCODING_PCM_32BIT = 22

        // Ten seconds in all.
        const val WAIT_MICROS = 10_000L
        const val MOST_IDLE_ROUNDS = 1000

        /** More than an encoder's delay and padding. */
        const val LENGTH_TOLERANCE_SECONDS = 0.5
    }
}

private val MediaFormat.mime get() = getString(MediaFormat.KEY_MIME).orEmpty()

internal fun seconds(time: Double) = "%.2f s".format(Locale.ROOT, time)
