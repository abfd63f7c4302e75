package etscope;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Conversions between a tensor's little-endian bytes and Java's kinds of buffer and number. */
final class Elements {
  private Elements() {}

  static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static Buffer typedView(ByteBuffer bytes, DType type) {
    switch (type) {
      case FLOAT16:
        return bytes.asShortBuffer();
      case FLOAT32:
        return bytes.asFloatBuffer();
      case FLOAT64:
        return bytes.asDoubleBuffer();
      case INT32:
        return bytes.asIntBuffer();
      case INT64:
        return bytes.asLongBuffer();
      default:
        return bytes;
    }
  }

  /** Copies the whole of `source`, whatever its position and limit are, and leaves those alone. */
  static byte[] toBytes(Buffer source, DType type) {
    ByteBuffer bytes = view(new byte[source.capacity() * type.size]);
    if (source instanceof FloatBuffer) {
      bytes.asFloatBuffer().put(whole(((FloatBuffer) source).duplicate()));
    } else if (source instanceof DoubleBuffer) {
      bytes.asDoubleBuffer().put(whole(((DoubleBuffer) source).duplicate()));
    } else if (source instanceof LongBuffer) {
      bytes.asLongBuffer().put(whole(((LongBuffer) source).duplicate()));
    } else if (source instanceof IntBuffer) {
      bytes.asIntBuffer().put(whole(((IntBuffer) source).duplicate()));
    } else if (source instanceof ShortBuffer) {
      bytes.asShortBuffer().put(whole(((ShortBuffer) source).duplicate()));
    } else {
      bytes.put(whole(((ByteBuffer) source).duplicate()));
    }
    return bytes.array();
  }

  private static <T extends Buffer> T whole(T buffer) {
    buffer.clear();
    return buffer;
  }

  /** A copy with the bytes of each element reversed. */
  static byte[] swapOrder(byte[] bytes, DType type) {
    byte[] swapped = new byte[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      swapped[i] = bytes[i ^ (type.size - 1)]; // Each size is a power of two.
    }
    return swapped;
  }

  /** `count` elements that are all 1. */
  static byte[] ones(DType type, int count) {
    long bits;
    switch (type.withUsualName()) {
      case FLOAT16:
        bits = 0x3c00;
        break;
      case BFLOAT16:
        bits = Float.floatToIntBits(1) >> 16;
        break;
      case FLOAT32:
      case COMPLEX64:
        bits = Float.floatToIntBits(1);
        break;
      case FLOAT64:
      case COMPLEX128:
        bits = Double.doubleToLongBits(1);
        break;
      default:
        bits = 1;
    }
    byte[] one = view(new byte[16]).putLong(bits).array();
    byte[] bytes = new byte[count * type.size];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = one[i % type.size];
    }
    return bytes;
  }

  /** Java has a function for this only from version 20. */
  static float halfToFloat(short half) {
    int exponent = half >> 10 & 0x1f;
    int fraction = half & 0x3ff;
    float magnitude;
    if (exponent == 0x1f) {
      magnitude = fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
    } else if (exponent == 0) {
      magnitude = Math.scalb((float) fraction, -24);
    } else {
      magnitude = Math.scalb((float) (0x400 | fraction), exponent - 25);
    }
    return half < 0 ? -magnitude : magnitude;
  }
}
