package melwright

import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File

class AssetsTest : PlatformTest() {
    private val wake = repository.resolve("bindings/kotlin/fixtures/jobs/wake")

    private fun events(model: Model) =
        Pipeline(model, PipelineSettings.preset("openwakeword"), 16_000).findEvents(tone(0, 1) + tone(220, 1))

    private fun lines(model: SpeechModel) = Transcriber(model, TranscriberSettings(), 16_000).compute(tone(220, 3))

    @Test
    fun anUncompressedAssetLoadsFromWithinItsArchive() {
        assertTrue(context.assets.openFd("digits_ctc.pb").use { it.startOffset } > 0)
        val session = Model.fromAsset(context.assets, "digits_ctc.pb").session()
        session.setInputBytes("wav", repository.resolve("assets/digits.wav").readBytes())
        session.run()
        assertEquals(listOf(8L, 5L, 8L, 7L), session.output("digits").longs().asList())
        assertFails<MelwrightException.Io>("none.pb") { Model.fromAsset(context.assets, "none.pb") }
    }

    @Test
    fun aChainLoadsFromAssetsAndDocumentsAsFromAFolder() {
        val expected = events(Model.fromFile(wake.resolve("loud.onnx")))
        assertEquals("loud", expected.single().label)
        assertEquals(expected, events(Model.fromAsset(context.assets, "jobs/wake/loud.onnx")))
        val documents = wake.listFiles()!!.associate { it.name to FakeDocuments.document(it) }
        val head = documents.getValue("loud.onnx")
        assertEquals(expected, events(Model.fromUri(context, head, beside = documents.values.toList())))
        assertFails<MelwrightException.Invalid>("no melspectrogram.onnx") { events(Model.fromUri(context, head)) }
    }

    @Test
    fun aSpeechModelLoadsFromAssetsAndATreeAsFromAFolder() {
        val folder = repository.resolve("tests/fixtures/speech/whisper")
        val expected = lines(SpeechModel.fromFolder(folder))
        assertEquals(listOf("Hello", "world"), expected.map { it.text })
        assertEquals(expected, lines(SpeechModel.fromAssets(context.assets, "speech/whisper/")))
        val published = File(context.cacheDir, "published")
        for (file in folder.listFiles()!!) {
            file.copyTo(published.resolve(if (file.extension == "onnx") "onnx/${file.name}" else file.name))
        }
        assertEquals(expected, lines(SpeechModel.fromTree(context, FakeDocuments.tree(published))))
        assertFails<MelwrightException.Invalid>("config.json is missing") {
            SpeechModel.fromAssets(context.assets, "jobs")
        }
    }
}
