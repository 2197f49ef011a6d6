package melwright.ffi

/** Whether [other] is of the same class and has equal [parts]. Arrays count by content, and NaN equals NaN. */
internal inline fun <reified T : Any> T.hasPartsOf(other: Any?, parts: T.() -> Array<Any?>): Boolean =
    other is T && parts().contentDeepEquals(other.parts())

/** For the forms whose only number is an offset. */
internal const val OFFSET_ALONE =
    "This number is an offset, not how many samples there are. Write `length = count`, or `offset = start` if you " +
        "mean that. From Java, pass both: `0, count`."
