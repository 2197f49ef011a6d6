package melwright.ffi

/** Remembers the values of the last few keys. One that drops out is left to the collector: a thread may be using it. */
internal class Recent<K, V : Any>(private val make: (K) -> V) {
    private val values = LinkedHashMap<K, V>(2 * CAPACITY, 0.75f, true)

    operator fun get(key: K): V = synchronized(values) { values[key] } ?: make(key).also { value ->
        synchronized(values) {
            values[key] = value
            if (values.size > CAPACITY) values.remove(values.keys.first())
        }
    }

    private companion object {
        const val CAPACITY = 8
    }
}
