// Maven Central comes first, so that a machine whose mirror of it serves everything needs no other.
pluginManagement {
    repositories {
        mavenCentral()
        google()
    }
}

dependencyResolutionManagement {
    repositories {
        // `bindings/build jvm melwright-bench` writes this.
        maven { url = uri("../target/dist/maven") }
        mavenCentral()
        google()
    }
}

rootProject.name = "melwright-sample"
include(":app")

// The library's own tests under Robolectric. They are no part of the app.
include(":platform-tests")
project(":platform-tests").projectDir = file("../bindings/android/platform-tests")
