package melwright

import melwright.calls.Choice
import melwright.calls.Kaldi
import melwright.calls.Librosa
import melwright.calls.Plain
import melwright.calls.PythonSpeechFeatures
import melwright.calls.Step
import melwright.calls.Tf
import melwright.calls.Torchaudio
import melwright.calls.Transformers
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Test
import java.lang.reflect.Method
import java.lang.reflect.Modifier

/** Holds the builders' values against Rust, whose errors list those that it knows. It needs unrenamed classes. */
class CallsJvmTest {
    private val calls = listOf(Tf, Librosa, Torchaudio, Kaldi, Transformers, PythonSpeechFeatures, Plain)
        .flatMap { it.javaClass.classes.asList() }
        .filter { Step::class.java.isAssignableFrom(it) && !Modifier.isAbstract(it.modifiers) }

    private fun examples(type: Class<*>): List<Any?> = when (type.kotlin.javaObjectType) {
        Int::class.javaObjectType -> listOf(2)

        Double::class.javaObjectType -> listOf(0.5)

        Boolean::class.javaObjectType -> listOf(true)

        FloatArray::class.java -> listOf(floatArrayOf(1f))

        Array<FloatArray>::class.java -> listOf(arrayOf(floatArrayOf(1f)))

        Librosa.MelNorm::class.java -> listOf(Librosa.MelNorm.SLANEY, Librosa.MelNorm.p(2.0))

        Librosa.Norm::class.java -> listOf(Librosa.Norm.MAX, Librosa.Norm.MIN, Librosa.Norm.p(2.0))

        List::class.java -> listOf(listOf(listOf(Plain.Abs())))

        Librosa.Window::class.java -> with(Librosa.Window) {
            Librosa.WindowName.entries.flatMap { listOf(it, symmetric(it)) } + tukey(0.5) + gaussian(9.0)
        }

        else -> type.enumConstants?.asList() ?: listOf(make(type))
    }

    private fun make(type: Class<*>): Any = type.constructors.first { !it.isSynthetic }.let { constructor ->
        constructor.newInstance(*constructor.parameterTypes.map { examples(it).first() }.toTypedArray())
    }

    private fun setters(type: Class<*>): List<Method> =
        type.methods.filter { it.parameterCount == 1 && it.returnType.isAssignableFrom(type) }

    private fun complaint(step: Any) =
        runCatching { Recipe.fromJson("""{"sample_rate": 16000, "steps": [$step]}""") }.exceptionOrNull()?.message ?: ""

    private fun known(step: Any) = complaint(step).substringAfter("Known: ", "").split(", ").toSet() - ""

    @Test
    fun everyValueIsOfATypeThatRustReads() {
        for (type in calls) {
            for (setter in setters(type)) {
                val values = examples(setter.parameterTypes[0])
                for (value in values) {
                    val step = setter.invoke(make(type), value)
                    val words = complaint(step)
                    assertFalse(
                        "$step: $words",
                        "unknown" in words || Regex("expected|must be an? ").containsMatchIn(words),
                    )
                }
                val choices = values.filterIsInstance<Choice>().map { it.json }
                if (setter.parameterTypes[0].isEnum && choices.all { it is String }) {
                    val step = "${setter.invoke(make(type), values[0])}".replace(":\"${choices[0]}\"", ":\"?\"")
                    assertEquals(step, emptySet<String>(), known(step) - choices.toSet() - "longest")
                }
            }
        }
    }
}
