package melwright

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.lang.management.ManagementFactory
import java.lang.reflect.Method
import java.lang.reflect.Modifier
import java.nio.file.FileSystems
import java.nio.file.Files
import java.nio.file.Path

/** What needs the desktop's tools, or classes that R8 has not renamed. */
class DesktopJvmTest {
    private val pcm = clip.samples.toPcm()
    private val yamnet = Recipe.preset("yamnet")

    @Test
    fun anAudioLoopMakesNoGarbage() {
        val spectrogram = Spectrogram(yamnet)
        val stream = spectrogram.stream()
        val settings = digitSpotting().window(8000).build()
        val pipeline = Pipeline(settings.modelOptions().loadFile(digitModelFile), settings, 16_000)
        val session = ModelOptions().inputs("mfcc").outputs("logits").loadFile(digitModelFile).session()
        val (out, buffer, shape) = Triple(FloatArray(1000), directBuffer(4000), intArrayOf(1, 2, 20))
        val enhancer = Enhancer(jobModel("denoiser"), PipelineSettings.preset("gtcrn"), 16_000)
        val segmenter = Segmenter(jobModel("voice"), PipelineSettings.preset("silero-vad"), 16_000)
        val player = SoundListener { _, _ -> }
        var windows = 0
        val listener = ScoreListener { _, _, _, _ -> windows++ }
        val threads = ManagementFactory.getThreadMXBean() as com.sun.management.ThreadMXBean
        val garbage = List(3) {
            val before = threads.getThreadAllocatedBytes(Thread.currentThread().id)
            repeat(300) {
                stream.push(pcm, out, 160, 160)
                stream.push(clip.samples, buffer, 160, 160)
                spectrogram.computeInto(pcm, out, 0, 800)
                pipeline.push(pcm, 160, 160, listener)
                enhancer.push(pcm, 160, 160, player)
                segmenter.push(pcm, 0, 160)
                segmenter.isSpeaking
                session.setInput("mfcc", shape, out, 0, 40)
                session.run()
                session.outputInto("logits", buffer)
            }
            threads.getThreadAllocatedBytes(Thread.currentThread().id) - before
        }
        assertTrue(windows > 30)
        // The least of the rounds leaves out class loading; one object for each window would be more than this.
        assertTrue("$garbage bytes", garbage.min() < 100)
    }

    @Test
    fun manyThreadsMakeTheFirstCallAtOnce() {
        assertEquals("[98]", java(classPath, FirstCall::class.java.name))
    }

    @Test
    fun aMissingLibraryIsExplainedEachTime() {
        val bare = classPath.split(File.pathSeparator).filter { "melwright-jvm" !in it } +
            File(Melwright::class.java.protectionDomain.codeSource.location.toURI()).let(::withoutNativeLibrary)
        val lines = java(bare.joinToString(File.pathSeparator), MissingLibrary::class.java.name).lines()
        assertEquals("$lines", 2, lines.count { "depend on `melwright-jvm`" in it })
    }

    /** Each public form whose only number is an offset into samples. */
    @Test
    fun anOffsetAloneIsDeprecatedEverywhere() {
        val names = File("bindings/kotlin/api/melwright.api").readLines()
            .mapNotNull { Regex("class (melwright/\\w+) ").find(it)?.groupValues?.get(1) }
            .filter { name -> listOf("Assets", "AudioFile", "Microphone").none { it in name } }
        val taking = names.flatMap { Class.forName(it.replace('/', '.')).declaredMethods.asList() }.filter { method ->
            val types = method.parameterTypes.dropWhile { it != FloatArray::class.java && it != ShortArray::class.java }
            Modifier.isPublic(method.modifiers) && !Modifier.isStatic(method.modifiers) &&
                method.name in listOf("push", "compute", "computeInto", "setInput", "write") &&
                types.count { it == Int::class.java } == 1 && Recipe::class.java !in types
        }
        assertEquals(17, taking.size)
        assertEquals(emptyList<Method>(), taking.filter { it.getAnnotation(Deprecated::class.java) == null })
    }

    @Suppress("DEPRECATION")
    @Test
    fun kotlinChoosesTheDeprecatedFormUnlessTheOffsetIsNamed() {
        val pipeline = Pipeline(jobModel("quarters"), perSecond, 16_000)
        fun hasDefaults(call: () -> Any) =
            runCatching(call).exceptionOrNull()!!.stackTrace.any { it.methodName == "push\$default" }
        assertFalse(hasDefaults { pipeline.push(pcm, -1) })
        assertFalse(hasDefaults { pipeline.push(pcm, -1) { _, _, _, _ -> } })
        assertTrue(hasDefaults { pipeline.push(pcm, offset = -1) })
    }

    private val classPath = System.getProperty("java.class.path")

    private fun java(classPath: String, main: String) =
        output("${System.getProperty("java.home")}/bin/java", "-cp", classPath, main).trim()

    private fun withoutNativeLibrary(jar: File) = temporaryFile(".jar", jar.readBytes()).also { copy ->
        FileSystems.newFileSystem(copy.toPath(), null as ClassLoader?).use { files ->
            Files.walk(files.getPath("/")).use { all -> all.filter { "melwright_jni" in "$it" }.toArray() }
                .forEach { Files.delete(it as Path) }
        }
    }.path
}
