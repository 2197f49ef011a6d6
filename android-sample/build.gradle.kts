plugins {
    id("com.android.application") version "8.13.0" apply false
    id("com.android.library") version "8.13.0" apply false
    id("org.jetbrains.kotlin.android") version "2.2.21" apply false
}

// Here, `build` is the script that builds the library and then this app.
layout.buildDirectory = file("../target/gradle/sample-root")
