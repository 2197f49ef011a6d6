@file:JvmName("JobFlows")

package melwright

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.onEach
import melwright.coroutines.Stage
import melwright.coroutines.through
import melwright.ffi.EventData

// Each collection has a job of its own, at the chunks' rate, which runs off the collector's thread and stops when the
// collection is cancelled. Where audio was lost, the job finishes and starts afresh, and times stay the recording's.

/** Is told each note of a recording and of its job, in the collector's context. */
fun interface NoteListener {
    /** [note] says what was lost or assumed. */
    fun onNote(note: String)
}

/** The features of this audio, which is resampled to the recipe's rate. Audio too short for a frame gives none. */
fun Flow<AudioChunk>.features(
    recipe: Recipe, onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<Features> = through(onNote, onProgress) { rate ->
    val stream = Spectrogram(recipe, rate).use { it.stream() }
    var hasFrames = false
    Stage(stream, null) { samples, _ ->
        val features = if (samples == null) stream.lastFrames(hasFrames) else stream.push(samples)
        listOfNotNull(features).filter { it.frames > 0 }.also { hasFrames = samples != null && (hasFrames || it.any()) }
    }
}

/** A prediction for each window, as from a [Pipeline]. */
fun Flow<AudioChunk>.predictions(
    model: Model, settings: PipelineSettings, onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<Prediction> = through(onNote, onProgress) { rate ->
    val pipeline = Pipeline(model, settings, rate)
    Stage(pipeline, pipeline.job) { samples, origin ->
        (samples?.let { pipeline.push(it) } ?: pipeline.finish()).map { it.later(origin.toDouble() / rate) }
    }
}

/** An event at once whenever a class fires, as a wake word needs. It spans just the window that fired. */
fun Flow<AudioChunk>.detections(
    model: Model, settings: PipelineSettings, onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<Event> = detecting(model, settings, onNote, onProgress) { windows ->
    windows.mapNotNull { window ->
        window.detection?.run { Event(EventData(index, label, window.start, window.end, score)) }
    }
}

/** Each event with its whole length, once it has ended. */
fun Flow<AudioChunk>.events(
    model: Model, settings: PipelineSettings, onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<Event> = detecting(model, settings, onNote, onProgress) { events }

/** Each stretch of speech, once it has ended, as from a [Segmenter]. */
fun Flow<AudioChunk>.segments(
    model: Model, settings: PipelineSettings, onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<Segment> = through(onNote, onProgress) { rate ->
    Segmenter(model, settings, rate).stage { segments, origin ->
        segments.map { Segment(origin + it.firstSample, it.samples, rate) }
    }
}

/** A vector for each window, as from an [Embedder]. */
fun Flow<AudioChunk>.embeddings(
    model: Model, settings: PipelineSettings, onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<Embedding> = through(onNote, onProgress) { rate ->
    Embedder(model, settings, rate).stage { vectors, origin ->
        val seconds = origin.toDouble() / rate
        vectors.map { Embedding(it.start + seconds, it.end + seconds, it.values) }
    }
}

/** Each line of text, as from a [Transcriber]. */
fun Flow<AudioChunk>.transcript(
    model: SpeechModel, settings: TranscriberSettings = TranscriberSettings(),
    onNote: NoteListener? = null, onProgress: ProgressListener? = null,
): Flow<TimedText> = through(onNote, onProgress) { rate ->
    Transcriber(model, settings, rate).stage { lines, origin -> lines.map { it.later(origin.toDouble() / rate) } }
}

/** The sound of an [Enhancer], which another job can take. Its chunks carry the source's notes and the enhancer's. */
fun Flow<AudioChunk>.enhanced(
    model: Model, settings: PipelineSettings, onProgress: ProgressListener? = null,
): Flow<AudioChunk> = flow {
    val untold = mutableListOf<String>()
    var latest: AudioChunk? = null
    var next = 0L

    suspend fun give(sound: FloatArray) {
        val source = checkNotNull(latest)
        emit(AudioChunk(sound, source.sampleRate, next, untold.toList(), source.totalSeconds))
        untold.clear()
        next += sound.size
    }

    val pieces = onEach { latest = it }.through({ untold += it }, onProgress) { rate ->
        Enhancer(model, settings, rate).stage { sound, origin -> listOf(origin to sound) }
    }
    pieces.collect { (origin, sound) ->
        next = maxOf(next, origin)
        if (sound.isNotEmpty()) give(sound)
    }
    if (untold.isNotEmpty()) give(FloatArray(0))
}

private fun Flow<AudioChunk>.detecting(
    model: Model, settings: PipelineSettings, onNote: NoteListener?, onProgress: ProgressListener?,
    find: Pipeline.(windows: List<Prediction>) -> List<Event>,
) = through(onNote, onProgress) { rate ->
    val pipeline = Pipeline(model, settings, rate)
    Stage(pipeline, pipeline.job) { samples, origin ->
        pipeline.checkDetects()
        pipeline.find(pipeline.advanceLightly(samples)).map { it.later(origin.toDouble() / rate) }
    }
}

private fun <A, T> AudioJob<A>.stage(place: (answers: A, origin: Long) -> List<T>) =
    Stage(this, job) { samples, origin -> place(if (samples == null) finish() else push(samples), origin) }
