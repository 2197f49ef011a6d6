package melwright

import android.content.Context
import android.content.res.AssetManager
import android.net.Uri
import melwright.ffi.OpenFile
import melwright.ffi.openDescriptor
import melwright.platform.Decoder
import melwright.platform.openFile
import java.io.File

/**
 * The sound of a file in any format that the device plays, video included, through its own decoders and in constant
 * memory. Channels are averaged unless one is chosen with [only].
 *
 * The rate is that of the decoder's first output. If a later part has another, it is resampled, with a note.
 */
class AudioFile private constructor(
    private val name: String,
    private val channel: Int?,
    private val openFile: () -> OpenFile,
) : AudioInput {
    /** A file that the app can read. */
    constructor(file: File) : this(file.path, null, { file.inputStream().let { openDescriptor(it.fd, 0, -1, it) } })

    /** A `content:`, `file:` or `android.resource:` URI. */
    constructor(context: Context, uri: Uri) : this("$uri", null, opener(context, uri))

    /** One of the app's assets. */
    constructor(assets: AssetManager, name: String) : this("the asset $name", null, { assets.openFile(name) })

    /** A copy that takes just this channel, counted from 0. */
    fun only(channel: Int): AudioFile = AudioFile(name, channel, openFile)

    /**
     * @throws MelwrightException.Io if the file cannot be read.
     * @throws MelwrightException.Unsupported if it holds no audio that this device can decode.
     */
    override fun open(): AudioReader = Decoder(name, channel, openFile)

    override fun toString() = "AudioFile($name)"
}

/** It holds on to no activity. */
private fun opener(context: Context, uri: Uri): () -> OpenFile {
    val resolver = context.applicationContext.contentResolver
    return { resolver.openFile(uri) }
}
