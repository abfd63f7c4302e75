package etscope;

import java.nio.charset.StandardCharsets;

/**
 * All that etscope_jni.c knows of Java. Text crosses as bytes: JNI's strings must be valid modified UTF-8,
 * which a path or a log line need not be.
 */
final class Native {
  static {
    System.loadLibrary("etscope_jni");
  }

  private Native() {}

  /** An ets_module_value. */
  static final class Slot {
    int type;
    long integer;
    double real;
    int scalarType;
    long[] sizes;
    byte[] data;
  }

  static native long open(
      byte[] path, byte[][] dataPaths, int threads, int flags, byte[] journalPath, int journalSize);

  static native void close(long module);

  static native void load(long module, byte[] method);

  static native Slot[] run(long module, byte[] method, Slot[] inputs, long position);

  static native byte[][] methods(long module);

  /** These two give null if there is no such method. The inputs have no data. */
  static native byte[][] backends(long module, byte[] method);

  static native Slot[] inputs(long module, byte[] method);

  static native void setAttribute(long module, byte[] key, byte[] value);

  static native void setTracing(long module, boolean on);

  static native void save(long module, byte[] path, boolean asEtdump);

  static native byte[][] readLog();

  /** Called from C, to make what it then throws. */
  static Throwable failure(
      int code,
      boolean refusedArgument,
      int instruction,
      byte[] method,
      byte[] operator,
      byte[] report,
      byte[][] logLines) {
    ExecuTorchException.Details details = new ExecuTorchException.Details(code, decode(report));
    details.instruction = instruction;
    details.method = method.length == 0 ? null : decode(method);
    details.operator = operator.length == 0 ? null : decode(operator);
    details.logLines = decode(logLines);
    return refusedArgument || code == ExecuTorchException.INVALID_ARGUMENT
        ? new InvalidArgumentException(details)
        : new ExecuTorchException(details);
  }

  /** What is not UTF-8 becomes U+FFFD. */
  static String decode(byte[] text) {
    return new String(text, StandardCharsets.UTF_8);
  }

  static String[] decode(byte[][] texts) {
    String[] decoded = new String[texts.length];
    for (int i = 0; i < texts.length; i++) {
      decoded[i] = decode(texts[i]);
    }
    return decoded;
  }

  /** Gives a C string, with its NUL. */
  static byte[] encode(String text, String what) {
    InvalidArgumentException.require(text != null, what + " is null");
    InvalidArgumentException.require(text.indexOf('\0') < 0, what + " has a NUL character in it");
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }
}
