@file:JvmName("Assets")

package melwright

import android.content.Context
import android.content.res.AssetManager
import android.net.Uri
import melwright.platform.assetFolder
import melwright.platform.displayName
import melwright.platform.treeFolder
import melwright.platform.uriFolder

// No class that a desktop needs names a type of Android's, so these are extensions.

/** Loads a model from the app's assets, as [loadAsset] does. */
fun Model.Companion.fromAsset(assets: AssetManager, name: String): Model = ModelOptions().loadAsset(assets, name)

/**
 * Loads a model from the app's assets, with these options. The files that a job's settings name are found beside it.
 *
 * An uncompressed asset is mapped, and a compressed one is unpacked into native memory.
 */
fun ModelOptions.loadAsset(assets: AssetManager, name: String): Model =
    mappedByDefault().load(name.substringAfterLast('/'), assetFolder(assets, name.substringBeforeLast('/', "")))

/** Loads a model from a document, as [loadUri] does. */
@JvmOverloads
fun Model.Companion.fromUri(context: Context, uri: Uri, beside: List<Uri> = emptyList()): Model =
    ModelOptions().loadUri(context, uri, beside)

/**
 * Loads a model from a `content:` or `file:` URI, with these options.
 *
 * The files that a job's settings name are found among those [beside] it, by their display names.
 */
@JvmOverloads
fun ModelOptions.loadUri(context: Context, uri: Uri, beside: List<Uri> = emptyList()): Model {
    val resolver = context.applicationContext.contentResolver
    return load(resolver.displayName(uri), uriFolder(resolver, (beside + uri).distinct()))
}

/** Loads a speech model from this folder of the app's assets, as [SpeechModel.fromFolder] and [loadAsset] do. */
@JvmOverloads
fun SpeechModel.Companion.fromAssets(
    assets: AssetManager, folder: String, variant: String? = null, options: ModelOptions = ModelOptions(),
): SpeechModel = load(assetFolder(assets, folder), variant, options.mappedByDefault())

/** Loads a speech model from a folder that the user has picked with `ACTION_OPEN_DOCUMENT_TREE`. */
@JvmOverloads
fun SpeechModel.Companion.fromTree(
    context: Context, tree: Uri, variant: String? = null, options: ModelOptions = ModelOptions(),
): SpeechModel = load(treeFolder(context.applicationContext.contentResolver, tree), variant, options)
