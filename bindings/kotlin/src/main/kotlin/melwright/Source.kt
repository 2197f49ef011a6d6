package melwright

import melwright.ffi.SourceData

/** The rate and the channels of interleaved PCM. A job takes the channels' mean, unless one is chosen with [only]. */
class Source private constructor(internal val data: SourceData) {
    /** So many [channels] at this rate in hertz. */
    @JvmOverloads
    constructor(sampleRate: Int, channels: Int = 1) : this(SourceData(sampleRate, channels, null))

    /** Samples of each channel in a second. */
    val sampleRate: Int get() = data.sampleRate

    /** How many channels are interleaved. */
    val channels: Int get() = data.channels

    /** A copy that takes just this channel, counted from 0. */
    fun only(channel: Int): Source = Source(data.copy(only = channel))

    override fun equals(other: Any?) = other is Source && data == other.data

    override fun hashCode() = data.hashCode()

    override fun toString() = "Source($channels channels at $sampleRate Hz${data.only?.let { ", only $it" }.orEmpty()})"
}
