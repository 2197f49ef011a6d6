package melwright

import melwright.calls.Plain
import melwright.calls.Tf
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import java.io.File
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.concurrent.Callable
import java.util.concurrent.CyclicBarrier
import java.util.concurrent.Executors
import kotlin.math.abs
import kotlin.math.sin
import kotlin.random.Random

val clipFile = File("assets/digits.wav")
val clip by lazy { Audio.open(clipFile) }
val digitModelFile = File("assets/digits_ctc.pb")
val spokenDigits = longArrayOf(8, 5, 8, 7)

fun magnitudes() = Recipe.of(16_000, Tf.Stft(2048, 512).periodic(false).padEnd(true), Plain.Abs())

fun FloatArray.toPcm() = ShortArray(size) { (this[it] * 32768).toInt().coerceIn(-32768, 32767).toShort() }

fun directBuffer(bytes: Int): ByteBuffer = ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())

fun temporaryFile(suffix: String, content: ByteArray = ByteArray(0)): File =
    File.createTempFile("melwright", suffix).apply { writeBytes(content) }.apply { deleteOnExit() }

/** Offsets and lengths that cover [size] samples in uneven pieces, some of them empty. */
fun chunks(size: Int, longest: Int): List<Pair<Int, Int>> {
    val random = Random(longest)
    val starts = generateSequence(0) { it + random.nextInt(longest + 1) }.takeWhile { it < size } + size
    return starts.zipWithNext { start, end -> start to end - start }.toList()
}

/** What a program prints, after a check that it succeeded. */
fun output(vararg command: Any): String {
    val errors = temporaryFile(".log")
    val process = ProcessBuilder(command.map { "$it" }).redirectError(errors).start()
    val text = process.inputStream.reader().readText()
    val status = process.waitFor()
    assertEquals(text + errors.readText(), 0, status)
    return text
}

fun rustCommand(vararg arguments: Any) = output(System.getProperty("melwright.command"), *arguments)

/** The `.npy` file of the features that Rust computes with no Kotlin in between. */
fun rustFeatures(audio: File, recipe: Recipe): Npy {
    val out = temporaryFile(".npy")
    rustCommand("features", audio, "--recipe", temporaryFile(".json", recipe.toJson().toByteArray()), "--out", out)
    return Npy(out)
}

/** A little-endian array in C order, as NumPy's format 1.0 stores it. */
class Npy(file: File) {
    val bytes = file.readBytes()
    private val start = 10 + ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getShort(8)
    private val data = ByteBuffer.wrap(bytes, start, bytes.size - start).order(ByteOrder.LITTLE_ENDIAN)
    private val sizes = String(bytes, 10, start - 10).substringAfter('(').substringBefore(')')
    val shape = sizes.split(',').mapNotNull { it.trim().toIntOrNull() }.toIntArray()

    fun floats() = FloatArray(data.remaining() / 4).also { data.asFloatBuffer().get(it) }

    fun longs() = LongArray(data.remaining() / 8).also { data.asLongBuffer().get(it) }
}

fun assertSameBits(expected: FloatArray, actual: FloatArray) {
    assertTrue(expected.isNotEmpty())
    assertArrayEquals(expected.map { it.toRawBits() }.toIntArray(), actual.map { it.toRawBits() }.toIntArray())
}

/** The tolerance is a share of the largest expected value. */
fun assertClose(expected: FloatArray, actual: FloatArray, tolerance: Float = 2e-4f) =
    assertArrayEquals(expected, actual, tolerance * expected.maxOf { abs(it) })

inline fun <reified T : Throwable> assertFails(words: String, crossinline call: () -> Any?) {
    val message = assertThrows(T::class.java) { call() }.message.orEmpty()
    assertTrue(message, words in message)
}

fun assertInvalid(words: String, call: () -> Any?) = assertFails<MelwrightException.Invalid>(words, call)

/** Starts [work] on so many threads at once, and returns what each gave. */
fun <T> together(threads: Int, work: (thread: Int) -> T): List<T> {
    val pool = Executors.newFixedThreadPool(threads)
    val start = CyclicBarrier(threads)
    try {
        return pool.invokeAll(
            List(threads) { thread ->
                Callable { start.await().let { work(thread) } }
            },
        ).map { it.get() }
    } finally {
        pool.shutdown()
    }
}

val jobsFolder = File("bindings/kotlin/fixtures/jobs")

/** One of the tiny models that `fixtures/jobs.py` describes. */
fun jobModel(name: String) = Model.fromFile(jobsFolder.resolve("$name.onnx"))

val perSecond by lazy { PipelineSettings.builder().sampleRate(16_000).hop(16_000).build() }

/** So many seconds at 16 kHz, with a loud tone during these. */
fun bursts(seconds: Int, vararg loud: Int) =
    FloatArray(seconds * 16_000) { if (it / 16_000 in loud) 0.9f * sin(it * 0.2f) else 0f }
