package melwright.ffi

import melwright.calls.Step

/** Text that is JSON already. */
internal data class Json(val text: String)

/** Writes what the typed builders hold. Rust reads it, and does all the checking. */
internal fun toJson(value: Any?): String = when (value) {
    null, is Boolean, is Int, is Long -> value.toString()

    is Json -> value.text

    is Step<*> -> value.written().text

    // JSON has no NaN or infinity. As text, Rust refuses them by the argument's name.
    is Number -> if (value.toDouble().isFinite()) value.toString() else toJson(value.toString())

    is FloatArray -> toJson(value.asList())

    is Array<*> -> toJson(value.asList())

    is Iterable<*> -> value.joinToString(",", "[", "]", transform = ::toJson)

    is Map<*, *> -> value.entries.joinToString(",", "{", "}") { "${toJson(it.key)}:${toJson(it.value)}" }

    else -> value.toString().asIterable().joinToString("", "\"", "\"", transform = ::escape)
}

private fun escape(character: Char) =
    if (character in "\"\\" || character < ' ') "\\u" + character.code.toString(16).padStart(4, '0') else "$character"
