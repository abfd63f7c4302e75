package etscope;

/**
 * The type of a tensor's elements. Five types have a second constant, with the name that {@code
 * org.pytorch.executorch} uses. {@link Tensor#type} gives the usual one, and {@link Tensor#dtype} the second.
 */
public enum DType {
  UINT8(0, 1),
  INT8(1, 1),
  INT16(2, 2),
  INT32(3, 4),
  INT64(4, 8),
  FLOAT16(5, 2),
  FLOAT32(6, 4),
  FLOAT64(7, 8),
  COMPLEX64(9, 8),
  COMPLEX128(10, 16),
  BOOL(11, 1),
  BFLOAT16(15, 2),
  UINT16(27, 2),
  UINT32(28, 4),
  UINT64(29, 8),

  HALF(5, 2),
  FLOAT(6, 4),
  DOUBLE(7, 8),
  COMPLEX_FLOAT(9, 8),
  COMPLEX_DOUBLE(10, 16);

  /** ExecuTorch's ScalarType. */
  final int number;

  final int size;

  DType(int number, int size) {
    this.number = number;
    this.size = size;
  }

  DType withUsualName() {
    return withNumber(number);
  }

  DType withExecuTorchsName() {
    DType last = this;
    for (DType type : values()) {
      last = type.number == number ? type : last;
    }
    return last;
  }

  static DType withNumber(int number) {
    for (DType type : values()) {
      if (type.number == number) {
        return type;
      }
    }
    throw new ExecuTorchException(
        new ExecuTorchException.Details(
            ExecuTorchException.NOT_SUPPORTED,
            "an output has the scalar type " + number + ", which DType lacks"));
  }
}
