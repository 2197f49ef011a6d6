pluginManagement {
    repositories {
        google()
        mavenCentral()
    }
}

dependencyResolutionManagement {
    repositories {
        // `bindings/build jvm melwright-bench` writes this.
        maven { url = uri("../target/dist/maven") }
        google()
        mavenCentral()
    }
}

rootProject.name = "melwright-sample"
include(":app")
