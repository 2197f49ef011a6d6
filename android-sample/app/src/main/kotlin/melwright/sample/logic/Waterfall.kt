package melwright.sample.logic

/** The picture of the latest frames of log-mel features. One thread can add to it while another draws it. */
class Waterfall(val width: Int = 400, val height: Int = 64) {
    private val pixels = IntArray(width * height) { COLOURS[0] }
    private var next = 0

    /** Adds a column for each of the first [frames] frames of [height] values. */
    @Synchronized
    fun add(values: FloatArray, frames: Int) = repeat(frames) { frame ->
        for (band in 0 until height) {
            val level = (values[frame * height + band] - QUIET) / (LOUD - QUIET) * COLOURS.size
            pixels[(height - 1 - band) * width + next] = COLOURS[level.toInt().coerceIn(0, COLOURS.size - 1)]
        }
        next = (next + 1) % width
    }

    /** Writes ARGB pixels row by row, with the newest frame at the right and the lowest band at the bottom. */
    @Synchronized
    fun copyTo(out: IntArray) {
        for (row in pixels.indices step width) {
            pixels.copyInto(out, row, row + next, row + width)
            pixels.copyInto(out, row + width - next, row, row + next)
        }
    }

    private companion object {
        // Natural logarithms of mel magnitudes.
        const val QUIET = -7f
        const val LOUD = 4f

        /** From black through red and yellow to white. */
        val COLOURS = IntArray(256) { level ->
            val (red, green, blue) = List(3) { (3 * level - 255 * it).coerceIn(0, 255) }
            (255 shl 24) or (red shl 16) or (green shl 8) or blue
        }
    }
}
