//! The native library under the Kotlin API.
