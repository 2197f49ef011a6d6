package melwright

import melwright.ffi.FoundFolder
import melwright.ffi.StreamFile
import melwright.ffi.openDescriptor
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.io.IOException
import java.io.RandomAccessFile
import java.nio.ByteBuffer
import kotlin.concurrent.thread

/** Models from descriptors, buffers and folders that only Kotlin can open. */
class LoadingTest {
    private val bytes = digitModelFile.readBytes()

    private fun assertHearsDigits(model: Model) = model.session().use { session ->
        session.setInputBytes("wav", clipFile.readBytes())
        session.run()
        assertArrayEquals(spokenDigits, session.output("digits").longs())
    }

    @Test
    fun aStretchOfAFileStaysMappedAfterItsDescriptorIsClosed() {
        val packed = temporaryFile(".apk", ByteArray(4099) + bytes + ByteArray(7))
        val options = ModelOptions().keepMapped(true).threads(2)
        val model = packed.inputStream().use { options.loadDescriptor(it.fd, 4099, bytes.size.toLong()) }
        repeat(3) { Runtime.getRuntime().gc() }
        assertHearsDigits(model)
        digitModelFile.inputStream().use { file -> repeat(2) { assertHearsDigits(Model.fromDescriptor(file.fd)) } }
        packed.inputStream().use {
            assertFails<MelwrightException.Io>("lie outside a file") {
                Model.fromDescriptor(it.fd, 5000, bytes.size.toLong())
            }
        }
        assertInvalid("threads") { ModelOptions().threads(0).loadFile(digitModelFile) }
    }

    @Test(timeout = 60_000)
    fun aPipeIsReadInPieces() {
        val pipe = temporaryFile(".pipe").apply { delete() }.also { output("mkfifo", it) }
        thread { pipe.writeBytes(bytes) }
        pipe.inputStream().use { assertHearsDigits(Model.fromDescriptor(it.fd)) }
    }

    @Test
    fun aBufferIsReadFromItsPosition() {
        for (buffer in listOf(directBuffer(bytes.size + 3), ByteBuffer.allocate(bytes.size + 3))) {
            buffer.put(ByteArray(3)).put(bytes).position(3)
            assertHearsDigits(ModelOptions().loadBuffer(buffer))
            assertEquals(3, buffer.position())
        }
        assertInvalid("model") { ModelOptions().loadBuffer(directBuffer(0)) }
    }

    @Test
    fun aModelLargerThanTheHeapLoads() {
        val file = temporaryFile(".onnx", jobsFolder.resolve("quarters.onnx").readBytes())
        // The field `doc_string`, with 128 MiB of zeros.
        file.appendBytes(byteArrayOf(0x32, -128, -128, -128, 64))
        RandomAccessFile(file, "rw").use { it.setLength(it.length() + (1 shl 27)) }
        assertTrue(file.length() > Runtime.getRuntime().maxMemory())
        assertEquals("y", file.inputStream().use { Model.fromDescriptor(it.fd) }.outputs.single().name)
        val streamed = FoundFolder { StreamFile(file.inputStream()) }
        assertEquals("y", ModelOptions().load("m", streamed).outputs.single().name)
    }

    @Test
    fun aSignatureIsAskedForAndStateIsCarried() {
        assertInvalid("decode") { ModelOptions().signature("decode").loadFile(digitModelFile) }
        val session = jobModel("denoiser").session()
        session.setInput("mix", intArrayOf(1, 257, 1, 2), FloatArray(514))
        session.setInput("cache", intArrayOf(1, 1, 1, 2), floatArrayOf(8f, 4f))
        session.run()
        session.carry(mapOf("cache_out" to "cache"))
        session.run()
        assertArrayEquals(floatArrayOf(2f, 1f), session.output("cache_out").floats(), 0f)
    }

    @Test
    fun aJobOpensTheRestOfItsChainLater() {
        val settings = PipelineSettings.preset("openwakeword")
        fun events(find: (String) -> File?): List<Event> {
            val folder = FoundFolder { name -> find(name)?.inputStream()?.let { openDescriptor(it.fd, 0, -1, it) } }
            return Pipeline(ModelOptions().load("loud.onnx", folder), settings, 16_000).findEvents(bursts(3, 1))
        }
        val wake = jobsFolder.resolve("wake")
        assertEquals(listOf("loud"), events(wake::resolve).map { it.label })
        assertInvalid("no melspectrogram.onnx") { events { wake.resolve(it).takeIf { _ -> "mel" !in it } } }
        assertFails<MelwrightException.Io>("unplugged") { events { throw IOException("unplugged") } }
    }
}
