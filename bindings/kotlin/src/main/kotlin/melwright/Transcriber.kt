package melwright

import melwright.ffi.JobPeer
import melwright.ffi.VoiceChoice
import melwright.ffi.openTranscriber
import melwright.ffi.takeLines
import melwright.ffi.transcriberSecondsDone

/**
 * Turns speech into timed text, live or from a recording of any length, in constant memory.
 *
 * A [push] that fills one of the model's windows can take seconds.
 */
class Transcriber(model: SpeechModel, settings: TranscriberSettings, source: Source) :
    AudioJob<List<TimedText>>(JobPeer(open(model, settings, source), "Transcriber", source, ::transcriberSecondsDone)) {
    /** For mono audio at [sourceRate] hertz. An exception names the setting that does not suit the model. */
    constructor(model: SpeechModel, settings: TranscriberSettings, sourceRate: Int) :
        this(model, settings, Source(sourceRate))

    /** How many seconds of the recording under way it has read. Those that wait to fill a window do not count. */
    val secondsDone: Double get() = job.peer.call(::transcriberSecondsDone)

    /** The lines of a whole recording. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: FloatArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): List<TimedText> = whole(samples, samples.size, cancellation, onProgress)

    /** The lines of a whole recording. It starts afresh first. */
    @JvmOverloads
    fun compute(
        samples: ShortArray, cancellation: Cancellation? = null, onProgress: ProgressListener? = null,
    ): List<TimedText> = whole(samples, samples.size, cancellation, onProgress)

    override fun take(id: Long, waiting: Int) = if (waiting == 0) emptyList() else takeLines(id).map(::TimedText)

    private fun whole(samples: Any, size: Int, cancellation: Cancellation?, onProgress: ProgressListener?) =
        job.alone { id ->
            buildList { job.whole(id, samples, size, cancellation, onProgress) { addAll(take(id, it)) } }
        }
}

private fun open(model: SpeechModel, settings: TranscriberSettings, source: Source) = model.peer.call { id ->
    val (voice, voiceSettings) = settings.voice ?: return@call openTranscriber(id, settings.choices, source.data, null)
    voice.peer.call { openTranscriber(id, settings.choices, source.data, VoiceChoice(it, voiceSettings.toJson())) }
}
