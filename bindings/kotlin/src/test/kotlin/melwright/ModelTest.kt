package melwright

import org.json.JSONArray
import org.json.JSONObject
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File

class ModelTest {
    private val fromFeatures = ModelOptions().inputs("mfcc").outputs("logits")

    @Test
    fun aWavFileBecomesDigitsWithRustsBits() {
        val logits = temporaryFile(".npy")
        rustCommand("run", digitModelFile, "--input", "wav=$clipFile", "--output", "logits=$logits")
        val session = ModelOptions().outputs("digits", "logits").loadFile(digitModelFile).use { it.session() }
        session.setInputBytes("wav", clipFile.readBytes())
        session.run()
        assertArrayEquals(spokenDigits, session.output("digits:0").longs())
        assertArrayEquals(Npy(logits).shape, session.output("logits").shape)
        assertSameBits(Npy(logits).floats(), session.output("logits").floats())
        assertInvalid("holds I64, not F32") { session.output("digits").floats() }
        assertInvalid("int64") { session.outputInto("digits", FloatArray(100)) }
    }

    @Test
    fun threeFrozenGraphsEqualTensorFlow() {
        val folder = File("bindings/kotlin/fixtures")
        fun assertEqualsRecord(model: File, input: String, output: String, feed: Session.() -> Unit) {
            val session = ModelOptions().inputs(input).outputs(output).loadBytes(model.readBytes()).session()
            session.feed()
            session.run()
            val expected = Npy(folder.resolve("${model.nameWithoutExtension}.npy"))
            assertArrayEquals(expected.shape, session.output(output).shape)
            assertClose(expected.floats(), session.output(output).floats())
        }
        assertEqualsRecord(digitModelFile, "wav", "logits") { setInputBytes("wav", clipFile.readBytes()) }
        assertEqualsRecord(folder.resolve("keyword_gru.pb"), "model/inputX", "model/softmax") {
            setInput("model/inputX", intArrayOf(clip.samples.size), clip.samples)
        }
        assertEqualsRecord(folder.resolve("retrained_image.pb"), "Mul:0", "final_result:0") {
            setInput("Mul:0", intArrayOf(1, 299, 299, 3), FloatArray(299 * 299 * 3) { it % 251 / 128f - 1 })
        }
    }

    @Test
    fun aTfliteModelKeepsItsStateUntilReset() {
        val file = File("tests/fixtures/formats/variables.tflite")
        val calls = JSONObject(File("$file.json").readText()).getJSONArray("calls").map { it as JSONObject }
        val session = Model.fromFile(file).session()
        val (input, output) = session.model.run { inputs.single().name to outputs.single().name }
        fun JSONObject.floats(side: String, name: String) =
            (query("/$side/$name/values") as JSONArray).map { (it as Number).toFloat() }.toFloatArray()
        repeat(2) {
            for (call in calls) {
                session.setInput(input, intArrayOf(1, 2, 3), call.floats("inputs", input))
                session.run()
                assertClose(call.floats("outputs", output), session.output(output).floats())
            }
            session.reset()
        }
    }

    @Test
    fun aModelDescribesItself() {
        val model = fromFeatures.loadFile(digitModelFile)
        val input = model.inputs.single()
        assertEquals(DataType.F32 to listOf(null, null, 20), input.dataType to input.shape)
        assertEquals("mfcc: float32 [?, ?, 20]", "$input")
        val frontEnd = Model.fromBytes(digitModelFile.readBytes()).frontEnds.single()
        assertEquals(2048 to 512, frontEnd.fftLength to frontEnd.hopLength)
        assertTrue("$frontEnd", "Hann" in frontEnd.window && "log" in frontEnd.steps)
        assertTrue(ModelOptions().fuse(false).loadFile(digitModelFile).frontEnds.isEmpty())
    }

    @Test
    fun arraysAndBuffersCarryTheSameTensors() {
        val session = fromFeatures.loadFile(digitModelFile).session()
        val shape = intArrayOf(1, 30, 20)
        session.setInput("mfcc", shape, clip.samples, offset = 5000, length = 600)
        session.run()
        val expected = session.output("logits").floats()

        val buffer = directBuffer(4 + 600 * 4).apply { position(4) }
        buffer.asFloatBuffer().put(clip.samples, 5000, 600)
        session.setInput("mfcc:0", shape, buffer)
        session.run()
        val out = FloatArray(expected.size + 1)
        assertEquals(expected.size, session.outputInto("logits", out, 1))
        assertSameBits(floatArrayOf(0f) + expected, out)
        assertEquals(expected.size * 4, session.outputInto("logits", buffer))
        assertSameBits(expected, FloatArray(expected.size) { buffer.getFloat(4 + 4 * it) })
        assertInvalid("room for 4") { session.outputInto("logits", FloatArray(1)) }
    }

    @Test
    fun integersPassThroughUnchanged() {
        val session = ModelOptions().inputs("digits").outputs("digits").loadFile(digitModelFile).session()
        val values = longArrayOf(Long.MIN_VALUE, 7)
        session.setInput("digits", intArrayOf(1, 2), values)
        session.run()
        assertArrayEquals(values, session.output("digits").longs())
    }

    @Test
    fun mistakesThrowWithRustsMessage() {
        val session = fromFeatures.loadFile(digitModelFile).session()
        val one = intArrayOf(1)
        assertInvalid("not set") { session.run() }
        assertInvalid("nearest are `mfcc`") { session.setInput("mfcç🎤", one, FloatArray(1)) }
        assertInvalid("20 values, not 19") { session.setInput("mfcc", intArrayOf(1, 1, 20), FloatArray(19)) }
        assertInvalid("-1") { session.setInput("mfcc", intArrayOf(-1), FloatArray(1)) }
        assertInvalid("not float64") { session.setInput("mfcc", one, DoubleArray(1)) }
        assertInvalid("not int8") { session.setInput("mfcc", one, ByteArray(1)) }
        assertInvalid("not int16") { session.setInput("mfcc", one, ShortArray(1)) }
        assertInvalid("not int32") { session.setInput("mfcc", one, IntArray(1)) }
        assertInvalid("not bool") { session.setInput("mfcc", one, BooleanArray(1)) }
        assertInvalid("5 bytes") { session.setInput("mfcc", one, directBuffer(5)) }
        assertInvalid("") { Model.fromBytes(digitModelFile.readBytes().copyOf(1000)) }
        assertFails<MelwrightException.Io>("missing.pb") { Model.fromFile(File("missing.pb")) }
        assertFails<MelwrightException.Limit>("limit") {
            ModelOptions().memoryLimit(1000).loadFile(digitModelFile).session().setInputBytes("wav", ByteArray(9000))
        }
    }

    @Test
    fun theHarnessReportsBothSides() {
        val workloads = JSONObject(Bench.frontEndReport(budgetMillis = 0)).getJSONArray("workloads")
        assertEquals("stft-2048", workloads.getJSONObject(0)["name"])
        val report = JSONObject(Bench.modelReport(digitModelFile.readBytes(), budgetMillis = 0))
        assertEquals(Melwright.simdPath(), report["simd"])
        assertTrue(report.getJSONObject("unfused").getDouble("real_time_factor") > 0)
    }
}
