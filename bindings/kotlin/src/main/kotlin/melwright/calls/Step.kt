package melwright.calls

import melwright.ffi.Json
import melwright.ffi.toJson

/**
 * Named arguments. Names, defaults and meanings are the framework's own: the constructor takes those that have no
 * default, and each setter changes this object and returns it. Null is Python's `None`.
 */
abstract class Arguments<Self : Arguments<Self>> internal constructor(vararg required: Pair<String, Any?>) {
    internal val members = mutableMapOf(*required)

    internal fun set(name: String, value: Any?): Self {
        members[name] = when (value) {
            is Choice -> value.json
            is Arguments<*> -> value.members - "call"
            else -> value
        }
        @Suppress("UNCHECKED_CAST")
        return this as Self
    }

    internal fun written() = Json(toJson(members))

    override fun toString() = written().text
}

/** One call of a [melwright.Recipe], with its arguments. The recipe checks them when it is built. */
abstract class Step<Self : Step<Self>> internal constructor(call: String, vararg required: Pair<String, Any?>) :
    Arguments<Self>("call" to call, *required)

/** One of the values that an argument can take. */
sealed interface Choice {
    /** How a recipe's JSON spells it. */
    val json: Any
}
