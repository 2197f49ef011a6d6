// The tests of the microphone, of files and of assets, under Robolectric. `android-sample/build --test` runs them.

plugins {
    id("com.android.library")
    id("org.jetbrains.kotlin.android")
}

layout.buildDirectory = file("../../../target/gradle/platform-tests")

val fixtures = tasks.register<Sync>("fixtures") {
    from("../../kotlin/fixtures/jobs") { into("jobs") }
    from("../../../tests/fixtures/speech") { into("speech") }
    from("../../../assets/digits.wav", "../../../assets/digits_ctc.pb")
    // The plugin compresses every asset whose ending it does not know.
    from("../../../assets/digits.wav") { rename { "digits.packed" } }
    into(layout.buildDirectory.dir("fixtures"))
}

tasks.named("preBuild") { dependsOn(fixtures) }

android {
    namespace = "melwright.platformtests"
    compileSdk = 35
    defaultConfig.minSdk = 24
    testOptions.targetSdk = 35
    testOptions.unitTests.isIncludeAndroidResources = true
    androidResources.noCompress += "pb"
    sourceSets["main"].assets.srcDir(layout.buildDirectory.dir("fixtures"))
    sourceSets["test"].kotlin.srcDir("src/fakes/kotlin")

    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
}

kotlin.compilerOptions.jvmTarget = org.jetbrains.kotlin.gradle.dsl.JvmTarget.JVM_17

dependencies {
    testImplementation("melwright:melwright-jvm:0.2.0")
    testImplementation("junit:junit:4.13.2")
    testImplementation("org.jetbrains.kotlinx:kotlinx-coroutines-android:1.10.2")
    testImplementation("org.robolectric:robolectric:4.16")
}
