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
        versionName = "0.1.0"
        // JNA brings further ABIs, for which there is no melwright.
        ndk.abiFilters += listOf("arm64-v8a", "armeabi-v7a", "x86_64")
    }

    buildTypes.getByName("release") {
        isMinifyEnabled = true
        proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"))
        signingConfig = signingConfigs.getByName("debug")
    }

    // The digit model and its clip are those of the `melwright` command.
    sourceSets["main"].assets.srcDir("../../assets")
    androidResources.ignoreAssetsPatterns += "*.py"

    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
}

kotlin.compilerOptions.jvmTarget = org.jetbrains.kotlin.gradle.dsl.JvmTarget.JVM_17

dependencies {
    // An app with no benchmark screen takes "melwright:melwright:0.1.0".
    implementation("melwright:melwright-bench:0.1.0")
    testImplementation("melwright:melwright-jvm:0.1.0")
    testImplementation("junit:junit:4.13.2")
}
