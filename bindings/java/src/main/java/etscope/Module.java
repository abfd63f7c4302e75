package etscope;

import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;

/**
 * An ExecuTorch program, with a recorder attached.
 *
 * <p>Every failure is an {@link ExecuTorchException}, after which the module can still be used. Threads
 * may share a module, and its calls then take turns. Close it when done: no finalizer does.
 */
public final class Module implements Closeable {
  // As in etscope/module.h.
  private static final int OTHER = 0;
  private static final int INT = 1;
  private static final int BOOL = 2;
  private static final int DOUBLE = 4;
  private static final int TENSOR = 5;

  /** How to load a module. */
  public static final class Options {
    private final List<byte[]> dataPaths = new ArrayList<>();
    private int threads;
    private byte[] journalPath;
    private int journalSize = 1 << 20;

    /** Adds a .ptd file that holds the program's weights. */
    public Options data(String path) {
      dataPaths.add(Native.encode(path, "the path of the weights"));
      return this;
    }

    /** Sizes the thread pool that the whole process shares. Refused while another module is open. */
    public Options threads(int count) {
      InvalidArgumentException.require(count > 0, "the number of threads must be positive");
      threads = count;
      return this;
    }

    /** The trace is a ring of this many bytes, which keeps the latest runs. The default is 1 MiB. */
    public Options traceSize(int bytes) {
      InvalidArgumentException.require(bytes > 0, "the trace's size must be positive");
      journalSize = bytes;
      return this;
    }

    /**
     * Keeps the trace in this file, where it outlives a crash. If the last process to use the file did not
     * close its module, that trace is first moved to {@code path + ".crash"}.
     */
    public Options flightRecorder(String path) {
      journalPath = Native.encode(path, "the flight recorder's path");
      return this;
    }
  }

  private long handle;

  private Module(long handle) {
    this.handle = handle;
  }

  /** Opens a .pte file, with tracing on. Each method is loaded when it first runs. */
  public static Module load(String path) {
    return load(path, new Options());
  }

  public static Module load(String path, Options options) {
    InvalidArgumentException.require(options != null, "the options are null");
    return new Module(
        Native.open(
            Native.encode(path, "the program's path"),
            options.dataPaths.toArray(new byte[0][]),
            options.threads,
            options.journalPath,
            options.journalSize));
  }

  /** The latest lines that ExecuTorch logged, from every module and thread, oldest first. */
  public static String[] readLogBuffer() {
    return Native.decode(Native.readLog());
  }

  /** Loads a method now, so that its first run does not have to. */
  public synchronized void loadMethod(String method) {
    Native.load(handle(), Native.encode(method, "the method's name"));
  }

  public Object[] forward(Object... inputs) {
    return run("forward", inputs);
  }

  /**
   * Runs a method. Each input and output is a {@link Tensor}, a Long, a Double, a Boolean, or null for
   * anything else. An input may also be an Integer or a Float.
   */
  public synchronized Object[] run(String method, Object... inputs) {
    InvalidArgumentException.require(inputs != null, "the array of inputs is null");
    Native.Slot[] slots = new Native.Slot[inputs.length];
    for (int i = 0; i < inputs.length; i++) {
      slots[i] = toSlot(inputs[i], i);
    }
    slots = Native.run(handle(), Native.encode(method, "the method's name"), slots);
    Object[] outputs = new Object[slots.length];
    for (int i = 0; i < slots.length; i++) {
      outputs[i] = fromSlot(slots[i]);
    }
    return outputs;
  }

  /** What was recorded so far is kept. Exceptions are as detailed either way. */
  public synchronized void setTracing(boolean on) {
    Native.setTracing(handle(), on);
  }

  /** Writes the trace as a journal, which every etscope command reads. Recording goes on. */
  public synchronized void saveTrace(String path) {
    Native.save(handle(), Native.encode(path, "the trace's path"), false);
  }

  /** Writes the trace as an ETDump, for ExecuTorch's Inspector. Recording goes on. */
  public synchronized void saveEtdump(String path) {
    Native.save(handle(), Native.encode(path, "the ETDump's path"), true);
  }

  /** Closing again does nothing. */
  @Override
  public synchronized void close() {
    long closing = handle;
    handle = 0;
    Native.close(closing);
  }

  private long handle() {
    if (handle == 0) {
      throw new ExecuTorchException(
          new ExecuTorchException.Details(ExecuTorchException.INVALID_STATE, "the module is closed"));
    }
    return handle;
  }

  private static Native.Slot toSlot(Object input, int index) {
    Native.Slot slot = new Native.Slot();
    if (input == null) {
      slot.type = OTHER;
    } else if (input instanceof Tensor) {
      slot.type = TENSOR;
      ((Tensor) input).fill(slot);
    } else if (input instanceof Long || input instanceof Integer) {
      slot.type = INT;
      slot.integer = ((Number) input).longValue();
    } else if (input instanceof Double || input instanceof Float) {
      slot.type = DOUBLE;
      slot.real = ((Number) input).doubleValue();
    } else if (input instanceof Boolean) {
      slot.type = BOOL;
      slot.integer = (Boolean) input ? 1 : 0;
    } else {
      String kind = input.getClass().getSimpleName();
      throw InvalidArgumentException.because(
          "input " + index + " is a " + kind + ": give a Tensor, a number or a Boolean");
    }
    return slot;
  }

  private static Object fromSlot(Native.Slot slot) {
    switch (slot.type) {
      case TENSOR:
        return Tensor.from(slot);
      case INT:
        return slot.integer;
      case DOUBLE:
        return slot.real;
      case BOOL:
        return slot.integer != 0;
      default:
        return null;
    }
  }
}
