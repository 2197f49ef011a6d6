# What the tests say of themselves, as an app would. Nothing here keeps any of melwright or JNA.

-keep class org.junit.**, org.hamcrest.**, junit.** { *; }
-keep class !**JvmTest, melwright.*Test { <init>(); @org.junit.Test <methods>; }
-keep class melwright.FirstCall, melwright.MissingLibrary { public static void main(java.lang.String[]); }

# This runtime has Android's core classes, and not its framework.
-dontwarn android.**
-dontwarn java.lang.management.**
-dontwarn org.codehaus.mojo.animal_sniffer.**
