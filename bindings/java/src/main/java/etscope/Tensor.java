package etscope;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A tensor that owns a copy of its elements, in row-major order. It never changes. */
public final class Tensor {
  private final DType type;
  private final long[] shape;
  private final byte[] data;

  private Tensor(DType type, long[] shape, byte[] data) {
    this.type = type;
    this.shape = shape;
    this.data = data;
  }

  public static Tensor of(float[] elements, long... shape) {
    Tensor tensor = allocate(DType.FLOAT32, shape, elements == null ? -1 : 4L * elements.length);
    tensor.buffer().asFloatBuffer().put(elements);
    return tensor;
  }

  public static Tensor of(int[] elements, long... shape) {
    Tensor tensor = allocate(DType.INT32, shape, elements == null ? -1 : 4L * elements.length);
    tensor.buffer().asIntBuffer().put(elements);
    return tensor;
  }

  public static Tensor of(long[] elements, long... shape) {
    Tensor tensor = allocate(DType.INT64, shape, elements == null ? -1 : 8L * elements.length);
    tensor.buffer().asLongBuffer().put(elements);
    return tensor;
  }

  /** Copies the buffer's remaining bytes, which are little-endian, and leaves its position alone. */
  public static Tensor of(DType type, ByteBuffer bytes, long... shape) {
    InvalidArgumentException.require(type != null, "the tensor's type is null");
    Tensor tensor = allocate(type, shape, bytes == null ? -1 : bytes.remaining());
    bytes.duplicate().get(tensor.data);
    return tensor;
  }

  public DType type() {
    return type;
  }

  public long[] shape() {
    return shape.clone();
  }

  /** A read-only, little-endian view of the elements. */
  public ByteBuffer bytes() {
    return buffer().asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  public float[] toFloats() {
    float[] elements = new float[countOf(DType.FLOAT32)];
    buffer().asFloatBuffer().get(elements);
    return elements;
  }

  public int[] toInts() {
    int[] elements = new int[countOf(DType.INT32)];
    buffer().asIntBuffer().get(elements);
    return elements;
  }

  public long[] toLongs() {
    long[] elements = new long[countOf(DType.INT64)];
    buffer().asLongBuffer().get(elements);
    return elements;
  }

  @Override
  public String toString() {
    return type + " " + Arrays.toString(shape);
  }

  void fill(Native.Slot slot) {
    slot.scalarType = type.number;
    slot.sizes = shape;
    slot.data = data;
  }

  static Tensor from(Native.Slot slot) {
    return new Tensor(DType.withNumber(slot.scalarType), slot.sizes, slot.data);
  }

  /** A negative size stands for elements that were null. */
  private static Tensor allocate(DType type, long[] shape, long givenBytes) {
    InvalidArgumentException.require(
        shape != null && givenBytes >= 0, "the tensor's shape or elements are null");
    InvalidArgumentException.require(givenBytes <= Integer.MAX_VALUE, "the tensor is over 2 GiB");
    long[] sizes = shape.clone();
    double neededBytes = type.size; // A long could overflow to the right number.
    for (long size : sizes) {
      InvalidArgumentException.require(size >= 0, "the tensor's shape has a negative size");
      neededBytes *= size;
    }
    if (neededBytes != givenBytes) {
      throw InvalidArgumentException.because(
          givenBytes + " bytes do not make a tensor of " + type + " " + Arrays.toString(sizes));
    }
    return new Tensor(type, sizes, new byte[(int) givenBytes]);
  }

  private ByteBuffer buffer() {
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }

  private int countOf(DType wanted) {
    if (type != wanted) {
      throw InvalidArgumentException.because("the tensor holds " + type + ", not " + wanted);
    }
    return data.length / type.size;
  }
}
