plugins {
    id("com.android.application")
    id("org.jetbrains.kotlin.android")
}

android {
    namespace = "melwright.sample"
    compileSdk = 35

    defaultConfig {
        minSdk = 24
        targetSdk = 35
        versionCode = 1
        versionName = "0.2.0"
        // JNA brings further ABIs, for which there is no melwright.
        ndk.abiFilters += providers.gradleProperty("abis").getOrElse("arm64-v8a,armeabi-v7a,x86_64").split(",")
    }

    buildTypes.getByName("release") {
        isMinifyEnabled = true
        proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"))
        signingConfig = signingConfigs.getByName("debug")
    }

    // The digit model and its clip are those of the `melwright` command.
    sourceSets["main"].assets.srcDir("../../assets")
    androidResources.ignoreAssetsPatterns += "*.py"

    // Models that are stored as they are can be mapped.
    androidResources.noCompress += listOf("pb", "onnx", "tflite")

    // The tests share the stand-ins for a microphone, a decoder and documents with the library's own.
    sourceSets["test"].kotlin.srcDir("../../bindings/android/platform-tests/src/fakes/kotlin")
    testOptions.unitTests.isIncludeAndroidResources = true

    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
}

kotlin.compilerOptions.jvmTarget = org.jetbrains.kotlin.gradle.dsl.JvmTarget.JVM_17

dependencies {
    // An app with no benchmark screen takes "melwright:melwright:0.2.0".
    implementation("melwright:melwright-bench:0.2.0")
    implementation("androidx.activity:activity-ktx:1.10.1")
    implementation("androidx.lifecycle:lifecycle-runtime-ktx:2.8.7")
    implementation("androidx.lifecycle:lifecycle-viewmodel-ktx:2.8.7")
    implementation("org.jetbrains.kotlinx:kotlinx-coroutines-android:1.10.2")

    testImplementation("melwright:melwright-jvm:0.2.0")
    testImplementation("junit:junit:4.13.2")
    testImplementation("org.robolectric:robolectric:4.16")
}
