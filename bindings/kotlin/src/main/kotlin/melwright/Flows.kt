@file:JvmName("Flows")

package melwright

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow

// melwright does not depend on kotlinx-coroutines: an app that has a Flow to call these on has it already.

/**
 * The features of these chunks of audio at the spectrogram's source rate, with the last frames when they end.
 * A recording that is too short for a frame gives none.
 *
 * Each collection has a stream of its own, which runs in the collector's context: use `flowOn` to move it.
 */
@JvmName("featuresOfShorts")
fun Flow<ShortArray>.features(spectrogram: Spectrogram): Flow<Features> = features(spectrogram) { push(it) }

/** As for chunks of shorts. */
@JvmName("featuresOfFloats")
fun Flow<FloatArray>.features(spectrogram: Spectrogram): Flow<Features> = features(spectrogram) { push(it) }

/**
 * The predictions for these chunks of audio at [sourceRate] hertz, with the last ones when they end.
 *
 * Each collection has a pipeline of its own, which runs in the collector's context: use `flowOn` to move it.
 */
@JvmName("predictionsOfShorts")
fun Flow<ShortArray>.predictions(model: Model, settings: PipelineSettings, sourceRate: Int): Flow<Prediction> =
    predictions({ Pipeline(model, settings, sourceRate) }) { push(it) }

/** As for chunks of shorts. */
@JvmName("predictionsOfFloats")
fun Flow<FloatArray>.predictions(model: Model, settings: PipelineSettings, sourceRate: Int): Flow<Prediction> =
    predictions({ Pipeline(model, settings, sourceRate) }) { push(it) }

private fun <T> Flow<T>.features(spectrogram: Spectrogram, take: SpectrogramStream.(T) -> Features) = flow {
    spectrogram.stream().use { stream ->
        var hasFrames = false
        collect { chunk -> stream.take(chunk).takeIf { it.frames > 0 }?.let { emit(it).also { hasFrames = true } } }
        stream.lastFrames(hasFrames)?.let { emit(it) }
    }
}

private fun <T> Flow<T>.predictions(open: () -> Pipeline, take: Pipeline.(T) -> List<Prediction>) = flow {
    open().use { pipeline ->
        collect { chunk -> pipeline.take(chunk).forEach { emit(it) } }
        pipeline.finish().forEach { emit(it) }
    }
}

/** Finishes. A recording may be stopped at any moment, so one that the recipe finds too short is no error here. */
internal fun SpectrogramStream.lastFrames(hasFrames: Boolean): Features? = try {
    finish().takeIf { it.frames > 0 }
} catch (refusal: MelwrightException.Invalid) {
    if (hasFrames) throw refusal
    null
}
