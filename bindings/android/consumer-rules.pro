# Apps inherit these rules from the AAR. They are all that R8 or ProGuard needs for melwright.

# JNA's native half finds its classes, fields and methods by name. The usual rule keeps public members only, and so
# loses Pointer.peer.
-keep class com.sun.jna.* { *; }
-keep class com.sun.jna.ptr.* { *; }
-keep class * extends com.sun.jna.Structure { <fields>; <init>(...); }
-keep class * implements com.sun.jna.Callback { *; }
-keep,allowobfuscation @interface com.sun.jna.Structure$FieldOrder
-keepattributes RuntimeVisibleAnnotations,AnnotationDefault
-dontwarn com.sun.jna.**
-dontwarn java.awt.**

# Each of these is bound to the symbol of its name.
-keepclasseswithmembers,includedescriptorclasses class melwright.ffi.** { native <methods>; }

# Only apps that call the Flow and suspend forms need coroutines.
-dontwarn kotlinx.coroutines.**
