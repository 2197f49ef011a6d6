package melwright

import android.content.ContentProvider
import android.content.ContentValues
import android.database.Cursor
import android.database.MatrixCursor
import android.net.Uri
import android.os.ParcelFileDescriptor
import android.provider.DocumentsContract
import android.provider.DocumentsContract.Document
import org.robolectric.Robolectric
import java.io.File

/** Serves files as documents. As with real providers, a URI does not tell its file's name. */
class FakeDocuments : ContentProvider() {
    override fun onCreate() = true

    override fun query(
        uri: Uri, columns: Array<String>?, where: String?, values: Array<String>?, order: String?,
    ): Cursor {
        val asksForChildren = uri.lastPathSegment == "children"
        val rows = if (asksForChildren) file(uri).listFiles().orEmpty().asList() else listOf(file(uri))
        return MatrixCursor(columns).apply {
            rows.forEach {
                newRow().add(Document.COLUMN_DISPLAY_NAME, it.name).add(Document.COLUMN_DOCUMENT_ID, id(it))
            }
        }
    }

    override fun openFile(uri: Uri, mode: String): ParcelFileDescriptor =
        ParcelFileDescriptor.open(file(uri), ParcelFileDescriptor.MODE_READ_ONLY)

    override fun getType(uri: Uri) = "application/octet-stream"

    override fun insert(uri: Uri, values: ContentValues?) = null

    override fun delete(uri: Uri, where: String?, values: Array<String>?) = 0

    override fun update(uri: Uri, values: ContentValues?, where: String?, arguments: Array<String>?) = 0

    companion object {
        private const val AUTHORITY = "melwright.documents"
        private val files = mutableListOf<File>()

        fun install() {
            Robolectric.buildContentProvider(FakeDocuments::class.java).create(AUTHORITY)
        }

        fun document(file: File): Uri = DocumentsContract.buildDocumentUri(AUTHORITY, id(file))

        fun tree(folder: File): Uri = DocumentsContract.buildTreeDocumentUri(AUTHORITY, id(folder))

        private fun id(file: File) = synchronized(files) { "${files.size}".also { files += file } }

        private fun file(uri: Uri) = synchronized(files) { files[DocumentsContract.getDocumentId(uri).toInt()] }
    }
}

/** The root of the clone, in or below which the tests run. */
val repository: File =
    generateSequence(File("").absoluteFile) { it.parentFile }.first { it.resolve("LICENSE-MIT").exists() }

fun wavOf(samples: FloatArray, rate: Int = 16_000): File =
    File.createTempFile("melwright", ".m4a").apply {
        writeBytes(Audio(samples, rate).toWavBytes())
        deleteOnExit()
    }

/** At 16 kHz. The speech fixtures hear 220 Hz as "Hello world". */
fun tone(hertz: Int, seconds: Int) =
    FloatArray(seconds * 16_000) { 0.8f * Math.sin(2 * Math.PI * hertz * it / 16_000).toFloat() }
