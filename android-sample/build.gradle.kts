plugins {
    id("com.android.application") version "8.13.0" apply false
    id("org.jetbrains.kotlin.android") version "2.2.21" apply false
}

// Here, `build` is the script that makes the APK without the Android SDK.
layout.buildDirectory = file("../target/gradle/sample-root")
