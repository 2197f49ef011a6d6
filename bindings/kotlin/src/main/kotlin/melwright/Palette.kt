package melwright

import melwright.ffi.hasPartsOf

/**
 * The colours of the `melwright` command's pictures, for [Spectrogram.paint]: magma, from black to pale yellow.
 *
 * Levels are decibels where the spectrogram has a [Spectrogram.decibelFactor], and else the values themselves.
 *
 * @property low the level that is black.
 * @property high the level that is brightest, above [low].
 */
class Palette(val low: Float, val high: Float) {
    override fun equals(other: Any?) = hasPartsOf(other) { parts() }

    override fun hashCode() = parts().contentDeepHashCode()

    override fun toString() = "Palette($low to $high)"

    private fun parts() = arrayOf<Any?>(low, high)
}
