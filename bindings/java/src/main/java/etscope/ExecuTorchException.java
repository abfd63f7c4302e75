package etscope;

import java.io.Serializable;

/**
 * Any failure of a {@link Module}. All that it tells was fixed when the call failed, and is of that call
 * alone. Its message has the code, the cause, what to do about it, and the call's log lines.
 */
public class ExecuTorchException extends ExecutorchRuntimeException {
  private static final long serialVersionUID = 1L;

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
    super(details.code, details.report);
    this.details = details;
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
