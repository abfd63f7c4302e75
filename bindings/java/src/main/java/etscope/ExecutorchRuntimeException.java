package etscope;

/**
 * The name that {@code org.pytorch.executorch} gives its exceptions, so that handlers written for it catch
 * etscope's. Each one that a {@link Module} throws is an {@link ExecuTorchException}, which tells more.
 */
public class ExecutorchRuntimeException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  // ExecuTorch's codes. `etscope explain CODE` describes each.
  public static final int OK = 0x00;
  public static final int INTERNAL = 0x01;
  public static final int INVALID_STATE = 0x02;
  public static final int END_OF_METHOD = 0x03;
  public static final int ALREADY_LOADED = 0x04;
  public static final int NOT_SUPPORTED = 0x10;
  public static final int NOT_IMPLEMENTED = 0x11;
  public static final int INVALID_ARGUMENT = 0x12;
  public static final int INVALID_TYPE = 0x13;
  public static final int OPERATOR_MISSING = 0x14;
  public static final int REGISTRATION_EXCEEDING_MAX_KERNELS = 0x15;
  public static final int REGISTRATION_ALREADY_REGISTERED = 0x16;
  public static final int NOT_FOUND = 0x20;
  public static final int MEMORY_ALLOCATION_FAILED = 0x21;
  public static final int ACCESS_FAILED = 0x22;
  public static final int INVALID_PROGRAM = 0x23;
  public static final int INVALID_EXTERNAL_DATA = 0x24;
  public static final int OUT_OF_RESOURCES = 0x25;
  public static final int DELEGATE_INVALID_COMPATIBILITY = 0x30;
  public static final int DELEGATE_MEMORY_ALLOCATION_FAILED = 0x31;
  public static final int DELEGATE_INVALID_HANDLE = 0x32;

  /** That package's name for {@link InvalidArgumentException}. */
  public static class ExecutorchInvalidArgumentException extends ExecuTorchException {
    private static final long serialVersionUID = 1L;

    public ExecutorchInvalidArgumentException(String report) {
      this(new Details(INVALID_ARGUMENT, String.valueOf(report)));
    }

    ExecutorchInvalidArgumentException(Details details) {
      super(details);
    }
  }

  private final int code;
  private final String report;

  public ExecutorchRuntimeException(int code, String report) {
    super("[ExecuTorch Error 0x" + Integer.toHexString(code) + "] " + report);
    this.code = code;
    this.report = report;
  }

  public ExecutorchRuntimeException(int code, String report, Throwable cause) {
    this(code, report);
    initCause(cause);
  }

  /** ExecuTorch's code, or the nearest one if etscope itself refused. */
  public int getErrorCode() {
    return code;
  }

  /** The whole report, over several lines. */
  public String getDetailedError() {
    return report;
  }
}
