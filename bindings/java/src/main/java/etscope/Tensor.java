package etscope;

import java.nio.Buffer;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;

/**
 * A tensor, in row-major order. It owns a copy of its elements and never changes, unless {@code fromBlob}
 * made it from a buffer: then it reads that buffer whenever it is used, so the buffer can be filled again.
 *
 * <p>The second half of this class has the methods of {@code org.pytorch.executorch.Tensor}. Like those, they
 * throw IllegalArgumentException for a wrong shape and IllegalStateException for a wrong type.
 */
public final class Tensor {
  private final DType type;
  private final long[] shape;
  private final byte[] data; // Null if `shared` is not.
  private final Buffer shared;

  private Tensor(DType type, long[] shape, byte[] data, Buffer shared) {
    this.type = type.withUsualName();
    this.shape = shape;
    this.data = data;
    this.shared = shared;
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
    slot.data = elementBytes();
  }

  static Tensor from(Native.Slot slot) {
    return new Tensor(DType.withNumber(slot.scalarType), slot.sizes, slot.data, null);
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
    return new Tensor(type, sizes, new byte[(int) givenBytes], null);
  }

  private ByteBuffer buffer() {
    return Elements.view(elementBytes());
  }

  private byte[] elementBytes() {
    return shared == null ? data : Elements.toBytes(shared, type);
  }

  private int countOf(DType wanted) {
    if (type != wanted) {
      throw InvalidArgumentException.because("the tensor holds " + type + ", not " + wanted);
    }
    return (int) numel();
  }

  // ---- As in org.pytorch.executorch ----

  public static ByteBuffer allocateByteBuffer(int count) {
    return ByteBuffer.allocateDirect(count).order(ByteOrder.nativeOrder());
  }

  public static ShortBuffer allocateHalfBuffer(int count) {
    return allocateByteBuffer(2 * count).asShortBuffer();
  }

  public static IntBuffer allocateIntBuffer(int count) {
    return allocateByteBuffer(4 * count).asIntBuffer();
  }

  public static LongBuffer allocateLongBuffer(int count) {
    return allocateByteBuffer(8 * count).asLongBuffer();
  }

  public static FloatBuffer allocateFloatBuffer(int count) {
    return allocateByteBuffer(4 * count).asFloatBuffer();
  }

  public static DoubleBuffer allocateDoubleBuffer(int count) {
    return allocateByteBuffer(8 * count).asDoubleBuffer();
  }

  public static Tensor fromBlob(byte[] elements, long[] shape) {
    return copyOf(DType.INT8, ByteBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlob(ByteBuffer elements, long[] shape) {
    return sharing(DType.INT8, elements, shape);
  }

  /** Each short is the bits of a half-precision float. */
  public static Tensor fromBlob(short[] elements, long[] shape) {
    return copyOf(DType.FLOAT16, ShortBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlob(ShortBuffer elements, long[] shape) {
    return sharing(DType.FLOAT16, elements, shape);
  }

  public static Tensor fromBlob(int[] elements, long[] shape) {
    return copyOf(DType.INT32, IntBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlob(IntBuffer elements, long[] shape) {
    return sharing(DType.INT32, elements, shape);
  }

  public static Tensor fromBlob(long[] elements, long[] shape) {
    return copyOf(DType.INT64, LongBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlob(LongBuffer elements, long[] shape) {
    return sharing(DType.INT64, elements, shape);
  }

  public static Tensor fromBlob(float[] elements, long[] shape) {
    return copyOf(DType.FLOAT32, FloatBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlob(FloatBuffer elements, long[] shape) {
    return sharing(DType.FLOAT32, elements, shape);
  }

  public static Tensor fromBlob(double[] elements, long[] shape) {
    return copyOf(DType.FLOAT64, DoubleBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlob(DoubleBuffer elements, long[] shape) {
    return sharing(DType.FLOAT64, elements, shape);
  }

  public static Tensor fromBlobUnsigned(byte[] elements, long[] shape) {
    return copyOf(DType.UINT8, ByteBuffer.wrap(elements), shape);
  }

  public static Tensor fromBlobUnsigned(ByteBuffer elements, long[] shape) {
    return sharing(DType.UINT8, elements, shape);
  }

  public static Tensor zeros(long[] shape, DType type) {
    return new Tensor(type, shape.clone(), new byte[countFor(type, shape) * type.size], null);
  }

  public static Tensor ones(long[] shape, DType type) {
    return new Tensor(type, shape.clone(), Elements.ones(type, countFor(type, shape)), null);
  }

  public static long numel(long[] shape) {
    double count = 1; // It cannot wrap around, and is exact for any tensor that fits in memory.
    for (long size : shape) {
      if (size < 0) {
        throw new IllegalArgumentException("the shape " + Arrays.toString(shape) + " has a negative size");
      }
      count *= size;
    }
    return (long) count;
  }

  public long numel() {
    return numel(shape);
  }

  /** The same as {@link #type}, but with FLOAT for FLOAT32 and so on. */
  public DType dtype() {
    return type.withExecuTorchsName();
  }

  public byte[] getDataAsByteArray() {
    byte[] elements = new byte[(int) numel()];
    copyDataInto(ByteBuffer.wrap(elements));
    return elements;
  }

  public short[] getDataAsShortArray() {
    short[] elements = new short[(int) numel()];
    copyDataInto(ShortBuffer.wrap(elements));
    return elements;
  }

  public int[] getDataAsIntArray() {
    int[] elements = new int[(int) numel()];
    copyDataInto(IntBuffer.wrap(elements));
    return elements;
  }

  public long[] getDataAsLongArray() {
    long[] elements = new long[(int) numel()];
    copyDataInto(LongBuffer.wrap(elements));
    return elements;
  }

  /** Half-precision elements are converted. */
  public float[] getDataAsFloatArray() {
    float[] elements = new float[(int) numel()];
    copyDataInto(FloatBuffer.wrap(elements));
    return elements;
  }

  public double[] getDataAsDoubleArray() {
    double[] elements = new double[(int) numel()];
    copyDataInto(DoubleBuffer.wrap(elements));
    return elements;
  }

  public byte[] getDataAsUnsignedByteArray() {
    byte[] elements = new byte[(int) numel()];
    copyDataIntoUnsigned(ByteBuffer.wrap(elements));
    return elements;
  }

  public void copyDataInto(ByteBuffer destination) {
    destination.put(bufferOf(DType.INT8));
  }

  public void copyDataInto(ShortBuffer destination) {
    destination.put(bufferOf(DType.FLOAT16).asShortBuffer());
  }

  public void copyDataInto(IntBuffer destination) {
    destination.put(bufferOf(DType.INT32).asIntBuffer());
  }

  public void copyDataInto(LongBuffer destination) {
    destination.put(bufferOf(DType.INT64).asLongBuffer());
  }

  public void copyDataInto(FloatBuffer destination) {
    if (type != DType.FLOAT16) {
      destination.put(bufferOf(DType.FLOAT32).asFloatBuffer());
      return;
    }
    ShortBuffer halves = buffer().asShortBuffer();
    float[] converted = new float[halves.remaining()];
    for (int i = 0; i < converted.length; i++) {
      converted[i] = Elements.halfToFloat(halves.get());
    }
    destination.put(converted);
  }

  public void copyDataInto(DoubleBuffer destination) {
    destination.put(bufferOf(DType.FLOAT64).asDoubleBuffer());
  }

  public void copyDataIntoUnsigned(ByteBuffer destination) {
    destination.put(bufferOf(DType.UINT8));
  }

  /** The buffer that the tensor was made from, or else a read-only view of its elements. */
  public Buffer getRawDataBuffer() {
    return shared != null ? shared : Elements.typedView(bytes(), type);
  }

  /** A byte for the type and one for the rank, then the sizes as ints and the elements, big-endian. */
  public byte[] toByteArray() {
    byte[] elements = Elements.swapOrder(elementBytes(), type);
    ByteBuffer bytes = ByteBuffer.allocate(2 + 4 * shape.length + elements.length);
    bytes.put((byte) type.number).put((byte) shape.length);
    for (long size : shape) {
      bytes.putInt((int) size);
    }
    return bytes.put(elements).array();
  }

  public static Tensor fromByteArray(byte[] serialised) {
    try {
      ByteBuffer bytes = ByteBuffer.wrap(serialised);
      DType type = DType.withNumber(bytes.get());
      long[] shape = new long[bytes.get() & 0xff];
      for (int i = 0; i < shape.length; i++) {
        shape[i] = bytes.getInt();
      }
      if (bytes.remaining() == countFor(type, shape) * type.size) {
        byte[] elements = Arrays.copyOfRange(serialised, bytes.position(), serialised.length);
        return new Tensor(type, shape, Elements.swapOrder(elements, type), null);
      }
      throw new IllegalArgumentException("the bytes do not make a tensor of " + Arrays.toString(shape));
    } catch (BufferUnderflowException | ExecuTorchException cause) {
      throw new IllegalArgumentException("the bytes are not a tensor", cause);
    }
  }

  private ByteBuffer bufferOf(DType wanted) {
    if (type != wanted) {
      throw new IllegalStateException("the tensor holds " + type + ", not " + wanted);
    }
    return buffer();
  }

  private static int countFor(DType type, long[] shape) {
    long count = numel(shape);
    if (count > Integer.MAX_VALUE / type.size) {
      throw new IllegalArgumentException(type + " " + Arrays.toString(shape) + " is over 2 GiB");
    }
    return (int) count;
  }

  private static Tensor sharing(DType type, Buffer elements, long[] shape) {
    long[] sizes = shape.clone();
    if (elements.capacity() != countFor(type, sizes)) {
      throw new IllegalArgumentException(
          elements.capacity() + " elements do not make a tensor of " + Arrays.toString(sizes));
    }
    return new Tensor(type, sizes, null, elements);
  }

  private static Tensor copyOf(DType type, Buffer elements, long[] shape) {
    Tensor view = sharing(type, elements, shape);
    return new Tensor(type, view.shape, view.elementBytes(), null);
  }
}
