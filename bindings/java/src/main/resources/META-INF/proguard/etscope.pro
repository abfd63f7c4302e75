# The native library finds these by name.
-keep class etscope.Native { *; }
-keep class etscope.Native$Slot { *; }
