package etscope;

/**
 * An argument was refused: by this binding, by the method (an input of the wrong type or shape), or by a
 * kernel (an index out of range).
 */
public final class InvalidArgumentException
    extends ExecutorchRuntimeException.ExecutorchInvalidArgumentException {
  private static final long serialVersionUID = 1L;

  InvalidArgumentException(Details details) {
    super(details);
  }

  static InvalidArgumentException because(String fault) {
    return new InvalidArgumentException(new Details(INVALID_ARGUMENT, fault));
  }

  static void require(boolean condition, String fault) {
    if (!condition) {
      throw because(fault);
    }
  }
}
