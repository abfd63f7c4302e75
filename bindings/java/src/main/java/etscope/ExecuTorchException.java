package etscope;

import java.io.Serializable;

/**
 * Any failure of a {@link Module}. All that it tells was fixed when the call failed, and is of that call
 * alone. Its message has the code, the cause, what to do about it, and the call's log lines.
 */
public class ExecuTorchException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  // The commonest codes. `etscope explain CODE` describes every one.
  public static final int INVALID_STATE = 0x02;
  public static final int NOT_SUPPORTED = 0x10;
  public static final int INVALID_ARGUMENT = 0x12;
  public static final int OPERATOR_MISSING = 0x14;
  public static final int NOT_FOUND = 0x20;
  public static final int MEMORY_ALLOCATION_FAILED = 0x21;
  public static final int ACCESS_FAILED = 0x22;
  public static final int INVALID_PROGRAM = 0x23;

  static final class Details implements Serializable {
    private static final long serialVersionUID = 1L;

    final int code;
    final String report;
    int instruction = -1;
    String method;
    String operator;
    String[] logLines = {};

    Details(int code, String report) {
      this.code = code;
      this.report = report.trim();
    }
  }

  private final Details details;

  ExecuTorchException(Details details) {
    super("[ExecuTorch Error 0x" + Integer.toHexString(details.code) + "] " + details.report);
    this.details = details;
  }

  /** ExecuTorch's code, or the nearest one if etscope itself refused. Never 0. */
  public int getErrorCode() {
    return details.code;
  }

  /** The whole report, over several lines. */
  public String getDetailedError() {
    return details.report;
  }

  /** The model's method that failed, or null. */
  public String getMethodName() {
    return details.method;
  }

  /** The index of the instruction that failed, or -1. */
  public int getInstruction() {
    return details.instruction;
  }

  /** The operator or backend that failed or is missing, or null. */
  public String getOperator() {
    return details.operator;
  }

  /** What the call logged, oldest first: its first error, and its latest lines. */
  public String[] getLogLines() {
    return details.logLines.clone();
  }
}
