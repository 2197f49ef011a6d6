package melwright.sample

import android.annotation.SuppressLint
import android.media.AudioFormat.CHANNEL_IN_MONO
import android.media.AudioFormat.ENCODING_PCM_16BIT
import android.media.AudioRecord
import android.media.MediaRecorder.AudioSource.VOICE_RECOGNITION
import android.os.Process
import melwright.sample.logic.Recorder

/** Opens the microphone for the calling thread. [MainActivity] has asked for the permission. */
@SuppressLint("MissingPermission")
class Microphone : Recorder {
    // Half a second, so that a pause of this thread loses nothing. This source has no automatic gain.
    private val bytes =
        maxOf(Recorder.RATE, AudioRecord.getMinBufferSize(Recorder.RATE, CHANNEL_IN_MONO, ENCODING_PCM_16BIT))
    private val record = AudioRecord(VOICE_RECOGNITION, Recorder.RATE, CHANNEL_IN_MONO, ENCODING_PCM_16BIT, bytes)

    init {
        Process.setThreadPriority(Process.THREAD_PRIORITY_AUDIO)
        if (record.state == AudioRecord.STATE_INITIALIZED) record.startRecording()
        if (record.recordingState != AudioRecord.RECORDSTATE_RECORDING) {
            record.release()
            error("The microphone is not available.")
        }
    }

    override fun read(samples: ShortArray) =
        record.read(samples, 0, samples.size).also { check(it >= 0) { "The microphone failed with error $it." } }

    override fun close() = record.release()
}
