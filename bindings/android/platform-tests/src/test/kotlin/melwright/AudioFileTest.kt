package melwright

import android.media.AudioFormat
import android.media.MediaFormat
import android.net.Uri
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.fold
import kotlinx.coroutines.runBlocking
import org.junit.After
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File
import java.io.FileNotFoundException
import java.io.RandomAccessFile
import java.nio.ByteBuffer
import java.nio.ByteOrder

class AudioFileTest : PlatformTest() {
    private val digits = repository.resolve("assets/digits.wav")

    @After
    fun everythingIsReleased() = assertEquals(0 to 0, FakeExtractor.open.get() to FakeCodec.open.get())

    /** A file whose container states 16-bit mono at 16 kHz, whatever these bytes are. */
    private fun fileOf(pcm: ByteArray) = wavOf(FloatArray(pcm.size / 2)).apply {
        writeBytes(readBytes().copyOf(44) + pcm)
    }

    private fun decoderGives(packet: Int, rate: Int, channels: Int, encoding: Int? = null) {
        val format = MediaFormat.createAudioFormat(MediaFormat.MIMETYPE_AUDIO_RAW, rate, channels)
        encoding?.let { format.setInteger(MediaFormat.KEY_PCM_ENCODING, it) }
        FakeCodec.changes[packet] = format
    }

    private fun packet(write: ByteBuffer.() -> Unit) =
        ByteBuffer.allocate(PACKET).order(ByteOrder.LITTLE_ENDIAN).apply { while (hasRemaining()) write() }.array()

    @Test
    fun fromAUriToTimedText() {
        val uri = FakeDocuments.document(wavOf(tone(220, 3)))
        val lines = mutableListOf<String>()
        runBlocking {
            val model = SpeechModel.fromAssets(context.assets, "speech/whisper")
            AudioFile(context, uri).asFlow()
                .transcript(model)
                .collect { lines += "${it.start} ${it.text}" }
        }
        assertEquals(listOf("0.2 Hello", "1.5 world"), lines)
    }

    @Test
    fun everyKindOfPlaceGivesTheSameAudio() {
        assertFails<FileNotFoundException>("compressed") { context.assets.openFd("digits.packed") }
        val places = listOf(
            AudioFile(digits), AudioFile(context, FakeDocuments.document(digits)),
            AudioFile(context, Uri.fromFile(digits)),
            AudioFile(context.assets, "digits.wav"), AudioFile(context.assets, "digits.packed"),
        )
        for (place in places) assertEquals("$place", Audio.open(digits), place.readAll())
    }

    @Test
    fun theDecodersFormatCountsAndNotTheContainers() {
        val stereo = fileOf(packet { putShort(8192).putShort(-16384) })
        decoderGives(0, 32_000, 2)
        val mixed = AudioFile(stereo).readAll()
        assertEquals(32_000 to List(PACKET / 4) { -0.125f }, mixed.sampleRate to mixed.samples.asList())
        decoderGives(0, 32_000, 2)
        assertEquals(setOf(-0.5f), AudioFile(stereo).only(1).readAll().samples.toSet())
        assertFails<MelwrightException.Invalid>("no channel 1") { AudioFile(stereo).only(1).readAll() }
    }

    @Test
    fun typeAndChannelsCanChangeWithinAFile() {
        val parts = listOf(
            Triple(AudioFormat.ENCODING_PCM_8BIT, 1, packet { put(96) }),
            Triple(AudioFormat.ENCODING_PCM_16BIT, 3, packet { putShort(-8192) }),
            Triple(AudioFormat.ENCODING_PCM_24BIT_PACKED, 2, packet { put(0).put(0).put(-32) }),
            Triple(AudioFormat.ENCODING_PCM_32BIT, 1, packet { putInt(-(1 shl 29)) }),
            Triple(AudioFormat.ENCODING_PCM_FLOAT, 2, packet { putFloat(-0.25f) }),
        )
        parts.forEachIndexed { index, (encoding, channels) -> decoderGives(index, 16_000, channels, encoding) }
        val samples = AudioFile(fileOf(parts.map { it.third }.reduce(ByteArray::plus))).readAll().samples
        assertArrayEquals(FloatArray(7200 + 1200 + 1200 + 1800 + 900) { -0.25f }, samples, 0f)
    }

    @Test
    fun aPartAtAnotherRateIsResampledWithANote() {
        val file = wavOf(tone(220, 1).copyOf(4 * PACKET / 2))
        val all = Audio.open(file).samples
        decoderGives(1, 8000, 1)
        decoderGives(2, 16_000, 1)
        decoderGives(3, 48_000, 1)
        val parts = all.asList().chunked(PACKET / 2).zip(listOf(16_000, 8000, 16_000, 48_000))
        val expected = parts.map { (part, rate) -> Audio(part.toFloatArray(), rate).resampled(16_000).samples }
        val audio = AudioFile(file).readAll()
        assertArrayEquals(expected.reduce(FloatArray::plus), audio.samples, 0f)
        assertEquals("from 0.23 s the file has 8000 Hz, which is resampled to 16000 Hz", audio.notes[0])
        assertTrue("${audio.notes}", audio.notes.single { "48000 Hz" in it }.startsWith("from 0.90 s"))
    }

    @Test
    fun theFirstAudioTrackIsRead() {
        val video = MediaFormat.createVideoFormat(MediaFormat.MIMETYPE_VIDEO_AVC, 2, 2)
        FakeExtractor.arrange = { listOf(video, it, it) }
        assertTrue("2 audio tracks" in AudioFile(digits).readAll().notes.single())
        FakeExtractor.arrange = { listOf(video) }
        assertFails<MelwrightException.Unsupported>("has no audio") { AudioFile(digits).open() }
    }

    @Test
    fun damageIsNeverSilent() {
        val cut = wavOf(tone(220, 3)).apply { writeBytes(readBytes().copyOf(32_044)) }
        assertTrue("states 3.00 s, but gave 1.00 s" in AudioFile(cut).readAll().notes.single())
        FakeCodec.failsAt = 4
        assertFails<MelwrightException.Invalid>("past 0.90 s") { runBlocking { AudioFile(digits).asFlow().collect() } }
        assertFails<MelwrightException.Unsupported>("no format") { AudioFile(repository.resolve("README.md")).open() }
        assertFails<MelwrightException.Io>("nowhere") { AudioFile(File("nowhere")).open() }
        assertFails<MelwrightException.Io>("asset nowhere") { AudioFile(context.assets, "nowhere").open() }
    }

    @Test
    fun anHourIsDecodedInConstantMemoryAndNoFasterThanItIsCollected() = runBlocking {
        val hour = wavOf(FloatArray(1)).also {
            RandomAccessFile(it, "rw").use { file -> file.setLength(44 + 3600 * 32_000L) }
        }
        fun heap() = Runtime.getRuntime().apply { gc() }.run { totalMemory() - freeMemory() }
        assertTrue(AudioFile(hour).asFlow().first().end < 1)
        val before = heap()
        val end = AudioFile(hour).asFlow().fold(0.0) { last, chunk ->
            if (last < 3500 && chunk.end >= 3500) assertTrue(heap() - before < 16 shl 20)
            chunk.end
        }
        assertEquals(3600.0, end, 0.0)
    }
}
