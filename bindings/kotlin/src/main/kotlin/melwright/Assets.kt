@file:JvmName("Assets")

package melwright

import android.content.res.AssetManager
import java.io.IOException

// Android's types stay in this file, so that all other classes also load on a desktop.

/** Loads a model from the app's assets. */
fun Model.Companion.fromAsset(assets: AssetManager, name: String): Model = ModelOptions().loadAsset(assets, name)

/** Loads a model from the app's assets, with these options. */
fun ModelOptions.loadAsset(assets: AssetManager, name: String): Model {
    try {
        return loadBytes(assets.open(name).use { it.readBytes() })
    } catch (cause: IOException) {
        throw MelwrightException.Io("the asset $name cannot be read: $cause").initCause(cause)
    }
}
