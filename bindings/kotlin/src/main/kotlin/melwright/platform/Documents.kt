package melwright.platform

import android.content.ContentResolver
import android.content.res.AssetFileDescriptor
import android.content.res.AssetManager
import android.net.Uri
import android.provider.DocumentsContract
import android.provider.DocumentsContract.Document
import android.provider.OpenableColumns
import melwright.MelwrightException
import melwright.ffi.FoundFolder
import melwright.ffi.OpenFile
import melwright.ffi.StreamFile
import melwright.ffi.openDescriptor
import java.io.FileNotFoundException

// Assets and documents as files.

private fun AssetFileDescriptor.asFile() = openDescriptor(fileDescriptor, startOffset, declaredLength, this)

internal fun AssetManager.openFile(path: String): OpenFile = try {
    openFd(path).asFile()
} catch (_: FileNotFoundException) {
    // A compressed asset has no descriptor. A missing one fails here too.
    StreamFile(open(path))
}

internal fun ContentResolver.openFile(uri: Uri): OpenFile =
    (openAssetFileDescriptor(uri, "r") ?: throw FileNotFoundException("its provider has crashed")).asFile()

internal fun assetFolder(assets: AssetManager, folder: String) = FoundFolder { name ->
    try {
        assets.openFile((folder.split('/') + name.split('/')).filter { it != "" && it != "." }.joinToString("/"))
    } catch (_: FileNotFoundException) {
        null
    }
}

internal fun ContentResolver.displayName(uri: Uri): String {
    val stated = try {
        query(uri, arrayOf(OpenableColumns.DISPLAY_NAME), null, null, null)
            ?.use { if (it.moveToFirst()) it.getString(0) else null }
    } catch (_: RuntimeException) {
        // Opening it will tell of a missing permission.
        null
    }
    return (stated ?: uri.lastPathSegment ?: "$uri").substringAfterLast('/')
}

internal fun uriFolder(resolver: ContentResolver, uris: List<Uri>): FoundFolder {
    val byName = uris.groupBy(resolver::displayName).mapValues { (name, same) ->
        same.singleOrNull() ?: throw MelwrightException.Invalid("${same.size} of the files are called $name")
    }
    return FoundFolder { name -> byName[name]?.let(resolver::openFile) }
}

/** The files in and below a folder from `ACTION_OPEN_DOCUMENT_TREE`. */
internal fun treeFolder(resolver: ContentResolver, tree: Uri) = FoundFolder { path ->
    var id = DocumentsContract.getTreeDocumentId(tree)
    for (name in path.split('/').filter { it != "." }) id = resolver.child(tree, id, name) ?: return@FoundFolder null
    resolver.openFile(DocumentsContract.buildDocumentUriUsingTree(tree, id))
}

private fun ContentResolver.child(tree: Uri, parent: String, name: String): String? {
    val children = DocumentsContract.buildChildDocumentsUriUsingTree(tree, parent)
    query(children, arrayOf(Document.COLUMN_DISPLAY_NAME, Document.COLUMN_DOCUMENT_ID), null, null, null)?.use { rows ->
        while (rows.moveToNext()) if (rows.getString(0) == name) return rows.getString(1)
    }
    return null
}
