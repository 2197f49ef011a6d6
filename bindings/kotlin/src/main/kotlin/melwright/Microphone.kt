package melwright

import android.Manifest
import android.content.Context
import android.content.pm.PackageManager
import android.media.AudioManager
import android.media.MediaRecorder.AudioSource
import melwright.platform.Recording

/** What the device does to the microphone's sound. Gain control and noise suppression change features. */
enum class MicrophoneSource(internal val code: Int) {
    /** No gain control and no noise suppression, and a flat response from 100 to 4000 Hz. */
    VOICE_RECOGNITION(AudioSource.VOICE_RECOGNITION),

    /** No processing at all. Only some devices have it: see [Microphone.offersUnprocessed]. */
    UNPROCESSED(AudioSource.UNPROCESSED),

    /** Whatever the device's maker chose for recordings. */
    MIC(AudioSource.MIC),

    /** Tuned for calls, often with echo cancellation and gain control. */
    VOICE_COMMUNICATION(AudioSource.VOICE_COMMUNICATION),

    /** Tuned for video. */
    CAMCORDER(AudioSource.CAMCORDER),
}

/**
 * The microphone, in mono. Each reading records on a thread of its own until it is closed, or its `Flow` is cancelled.
 * Whatever goes wrong is a [MelwrightException.Capture].
 *
 * @property sampleRate in hertz. The default is most devices' own, so that only melwright resamples.
 * @property source what the device does to the sound.
 * @property bufferSeconds how far the reader may fall behind before audio is lost.
 * @property survivesInterruptions whether it goes on when the system silences it or audio is lost. The chunks then tell
 *   of that, in [AudioChunk.isSilenced], [AudioChunk.position] and [AudioChunk.notes].
 */
class Microphone @JvmOverloads constructor(
    context: Context,
    val sampleRate: Int = 48_000,
    val source: MicrophoneSource = MicrophoneSource.VOICE_RECOGNITION,
    val survivesInterruptions: Boolean = false,
    val bufferSeconds: Double = 10.0,
) : AudioInput {
    private val context = context.applicationContext

    init {
        if (!(bufferSeconds >= 0.1 && bufferSeconds <= 600)) {
            throw MelwrightException.Invalid("bufferSeconds must be from 0.1 to 600, not $bufferSeconds")
        }
    }

    override fun open(): AudioReader {
        if (context.checkSelfPermission(Manifest.permission.RECORD_AUDIO) != PackageManager.PERMISSION_GRANTED) {
            val advice = "declare android.permission.RECORD_AUDIO in the manifest, and request it before recording"
            throw MelwrightException.Capture(CaptureProblem.NO_PERMISSION, "the app may not record: $advice")
        }
        // Such a device would record from its default source, processing and all.
        if (source == MicrophoneSource.UNPROCESSED && !offersUnprocessed(context)) {
            val message = "this device has no UNPROCESSED source; VOICE_RECOGNITION is the nearest"
            throw MelwrightException.Capture(CaptureProblem.UNAVAILABLE, message)
        }
        return Recording(this)
    }

    companion object {
        /** Whether this device has [MicrophoneSource.UNPROCESSED]. */
        @JvmStatic
        fun offersUnprocessed(context: Context): Boolean = context.getSystemService(AudioManager::class.java)
            .getProperty(AudioManager.PROPERTY_SUPPORT_AUDIO_SOURCE_UNPROCESSED).toBoolean()
    }
}
