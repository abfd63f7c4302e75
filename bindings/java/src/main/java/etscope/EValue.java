package etscope;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/**
 * An input or output of a method, as {@code org.pytorch.executorch} wraps it. Asking for a kind that it does
 * not hold throws an {@link IllegalStateException}.
 */
public final class EValue {
  // The first byte of toByteArray().
  private static final byte NONE = 0;
  private static final byte TENSOR = 1;
  private static final byte STRING = 2;
  private static final byte DOUBLE = 3;
  private static final byte INT = 4;
  private static final byte BOOL = 5;

  /** What {@link Module#run} takes and gives for the same value. */
  final Object content;

  EValue(Object content) {
    this.content = content;
  }

  public static EValue optionalNone() {
    return new EValue(null);
  }

  public static EValue from(Tensor tensor) {
    return new EValue(Objects.requireNonNull(tensor, "the tensor is null"));
  }

  public static EValue from(boolean value) {
    return new EValue(value);
  }

  public static EValue from(long value) {
    return new EValue(value);
  }

  public static EValue from(double value) {
    return new EValue(value);
  }

  public static EValue from(String value) {
    return new EValue(Objects.requireNonNull(value, "the string is null"));
  }

  public boolean isNone() {
    return content == null;
  }

  public boolean isTensor() {
    return content instanceof Tensor;
  }

  public boolean isBool() {
    return content instanceof Boolean;
  }

  public boolean isInt() {
    return content instanceof Long;
  }

  public boolean isDouble() {
    return content instanceof Double;
  }

  public boolean isString() {
    return content instanceof String;
  }

  public Tensor toTensor() {
    return as(Tensor.class);
  }

  public boolean toBool() {
    return as(Boolean.class);
  }

  public long toInt() {
    return as(Long.class);
  }

  public double toDouble() {
    return as(Double.class);
  }

  public String toStr() {
    return as(String.class);
  }

  /** A byte for the kind, and then the value, big-endian. A string has its length first. */
  public byte[] toByteArray() {
    if (isTensor()) {
      byte[] tensor = toTensor().toByteArray();
      return begin(TENSOR, tensor.length).put(tensor).array();
    } else if (isString()) {
      byte[] text = toStr().getBytes(StandardCharsets.UTF_8);
      return begin(STRING, 4 + text.length).putInt(text.length).put(text).array();
    } else if (isDouble()) {
      return begin(DOUBLE, 8).putDouble(toDouble()).array();
    } else if (isInt()) {
      return begin(INT, 8).putLong(toInt()).array();
    }
    return isBool() ? new byte[] {BOOL, (byte) (toBool() ? 1 : 0)} : new byte[] {NONE};
  }

  public static EValue fromByteArray(byte[] serialised) {
    ByteBuffer bytes = ByteBuffer.wrap(serialised);
    try {
      switch (bytes.get()) {
        case NONE:
          return optionalNone();
        case TENSOR:
          return from(Tensor.fromByteArray(Arrays.copyOfRange(serialised, 1, serialised.length)));
        case STRING:
          return from(new String(serialised, 5, bytes.getInt(), StandardCharsets.UTF_8));
        case DOUBLE:
          return from(bytes.getDouble());
        case INT:
          return from(bytes.getLong());
        case BOOL:
          return from(bytes.get() != 0);
        default:
          throw new IllegalArgumentException("invalid type code: " + serialised[0]);
      }
    } catch (BufferUnderflowException | IndexOutOfBoundsException cause) {
      throw new IllegalArgumentException("the bytes are cut short", cause);
    }
  }

  private static ByteBuffer begin(byte kind, int size) {
    return ByteBuffer.allocate(1 + size).put(kind);
  }

  private <T> T as(Class<T> kind) {
    if (!kind.isInstance(content)) {
      String actual = isNone() ? "None" : nameOf(content.getClass());
      throw new IllegalStateException("Expected EValue type " + nameOf(kind) + ", actual type " + actual);
    }
    return kind.cast(content);
  }

  private static String nameOf(Class<?> kind) {
    return kind == Long.class ? "Int" : kind == Boolean.class ? "Bool" : kind.getSimpleName();
  }
}
