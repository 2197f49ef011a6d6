package melwright

/** What precedes the first window as its context. */
enum class ContextStart {
    /** Silence. */
    ZEROS,

    /** The first real samples. */
    WAIT,
}

/** What finishing does with samples that no window has covered. */
enum class LastWindow {
    /** Pads them with zeros to one more window. */
    PAD,

    /** Drops them. */
    DROP,
}

/** What turns the model's output into scores. */
enum class Activation {
    /** The output is scores already. */
    NONE,

    /** Along the classes, for logits of which one holds. */
    SOFTMAX,

    /** For logits of which several may hold. */
    SIGMOID,
}

/** What makes one row of scores from an output with a row for each frame. */
enum class Pooling {
    /** Each class's mean. */
    MEAN,

    /** Each class's highest score. */
    MAX,

    /** The last frame's row. */
    LAST,
}

/** What a model's output is to the sound that it took. All but samples go with a recipe that begins with an STFT. */
enum class Gives {
    /** The window's samples. */
    SAMPLES,

    /** The complex spectrum, with its two parts last. */
    SPECTRUM,

    /** A real factor for each bin. */
    MASK,

    /** A complex factor for each bin. */
    COMPLEX_MASK,

    /** Each bin's magnitude. The phase is kept. */
    MAGNITUDE,
}

/** How an [Enhancer] joins the samples of windows that overlap. */
enum class Overlap {
    /** They fade into each other. */
    CROSSFADE,

    /** They are added as they are. */
    ADD,
}
