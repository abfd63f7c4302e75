package etscope;

import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;

/**
 * An ExecuTorch program, with a recorder attached.
 *
 * <p>Every failure is an {@link ExecuTorchException}, after which the module can still be used. Threads
 * may share a module, and its calls then take turns. Close it when done: no finalizer does.
 *
 * <p>The last part of this class has the methods of {@code org.pytorch.executorch.Module}, so that code
 * written for that moves by changing its imports.
 */
public final class Module implements Closeable {
  // As in etscope/module.h.
  private static final int OTHER = 0;
  private static final int INT = 1;
  private static final int BOOL = 2;
  private static final int DOUBLE = 4;
  private static final int TENSOR = 5;
  private static final int LOCK_FILES = 1;
  private static final int TRY_TO_LOCK_FILES = 2;
  private static final int TRY_THREADS = 4;
  private static final long NO_POSITION = -1;

  /** How to load a module. */
  public static final class Options {
    private final List<byte[]> dataPaths = new ArrayList<>();
    private int threads;
    private int flags;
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
  private long nextPosition = NO_POSITION;

  private Module(long handle) {
    this.handle = handle;
  }

  /** Opens a .pte file, with tracing on, on half of the cores. Each method is loaded when it first runs. */
  public static Module load(String path) {
    return load(path, LOAD_MODE_FILE);
  }

  /** Unless the options give a number of threads, the thread pool is left as it is. */
  public static Module load(String path, Options options) {
    InvalidArgumentException.require(options != null, "the options are null");
    return new Module(
        Native.open(
            Native.encode(path, "the program's path"),
            options.dataPaths.toArray(new byte[0][]),
            options.threads,
            options.flags,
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

  /** Runs `forward` with no inputs, or on ones if it takes some. */
  public Object[] forward() {
    return run("forward", onesFor("forward"));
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
    long position = nextPosition;
    nextPosition = NO_POSITION;
    slots = Native.run(handle(), Native.encode(method, "the method's name"), slots, position);
    Object[] outputs = new Object[slots.length];
    for (int i = 0; i < slots.length; i++) {
      outputs[i] = fromSlot(slots[i]);
    }
    return outputs;
  }

  /**
   * Says how many tokens a language model has been given before the next run, for the trace. There is no need
   * if the program follows the convention of ExecuTorch's LLM runner.
   */
  public synchronized void setPosition(long tokens) {
    InvalidArgumentException.require(tokens >= 0, "the position is negative");
    nextPosition = tokens;
  }

  /** Labels the trace, with "device" or "app_version" say. A later value replaces it, and null removes it. */
  public synchronized void setAttribute(String key, String value) {
    byte[] text = value == null ? null : Native.encode(value, "the attribute's value");
    Native.setAttribute(handle(), Native.encode(key, "the attribute's key"), text);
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

  // ---- As in org.pytorch.executorch ----

  /** The file is mapped in this mode too, which takes less memory than a copy. */
  public static final int LOAD_MODE_FILE = 0;

  public static final int LOAD_MODE_MMAP = 1;
  public static final int LOAD_MODE_MMAP_USE_MLOCK = 2;
  public static final int LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS = 3;

  public static Module load(String path, int loadMode) {
    return load(path, loadMode, 0);
  }

  /**
   * With 0 threads it runs on half of the cores, since a phone's slow ones hold up the rest. The process
   * has one thread pool, which keeps its size while another module is open.
   */
  public static Module load(String path, int loadMode, int threads) {
    Options options = new Options();
    options.threads = threads > 0 ? threads : Runtime.getRuntime().availableProcessors() / 2;
    options.flags = TRY_THREADS;
    if (loadMode == LOAD_MODE_MMAP_USE_MLOCK) {
      options.flags |= LOCK_FILES;
    } else if (loadMode == LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS) {
      options.flags |= TRY_TO_LOCK_FILES;
    }
    return load(path, options);
  }

  public static String[] readLogBufferStatic() {
    return readLogBuffer();
  }

  public EValue[] forward(EValue... inputs) {
    return execute("forward", inputs);
  }

  /** Given no inputs, it runs the method on ones. */
  public synchronized EValue[] execute(String method, EValue... inputs) {
    requireNotDestroyed();
    InvalidArgumentException.require(inputs != null, "the array of inputs is null");
    Object[] contents = new Object[inputs.length];
    for (int i = 0; i < inputs.length; i++) {
      contents[i] = inputs[i] == null ? null : inputs[i].content;
    }
    contents = run(method, inputs.length == 0 ? onesFor(method) : contents);
    EValue[] outputs = new EValue[contents.length];
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = new EValue(contents[i]);
    }
    return outputs;
  }

  /** The methods' names, in the program's order. */
  public synchronized String[] getMethods() {
    requireNotDestroyed();
    return Native.decode(Native.methods(handle));
  }

  /** Throws an IllegalArgumentException if there is no such method. */
  public synchronized MethodMetadata getMethodMetadata(String method) {
    requireNotDestroyed();
    byte[][] backends = Native.backends(handle, Native.encode(method, "the method's name"));
    if (backends == null) {
      throw new IllegalArgumentException("the program has no method " + method);
    }
    return new MethodMetadata(method, Native.decode(backends));
  }

  public boolean etdump() {
    return etdump("/data/local/tmp/result.etdump");
  }

  /** The same as {@link #saveEtdump}, but it returns false where that throws. */
  public synchronized boolean etdump(String path) {
    requireNotDestroyed();
    try {
      saveEtdump(path);
      return true;
    } catch (ExecuTorchException failure) {
      return false;
    }
  }

  public void destroy() {
    close();
  }

  // ---- Helpers ----

  private void requireNotDestroyed() {
    if (handle == 0) {
      throw new IllegalStateException("Module has been destroyed");
    }
  }

  /** An input that is no tensor stays null, which stands for the value that it was exported with. */
  private synchronized Object[] onesFor(String method) {
    Native.Slot[] wanted = Native.inputs(handle(), Native.encode(method, "the method's name"));
    Object[] inputs = new Object[wanted == null ? 0 : wanted.length];
    for (int i = 0; i < inputs.length; i++) {
      if (wanted[i].type == TENSOR) {
        inputs[i] = Tensor.ones(wanted[i].sizes, DType.withNumber(wanted[i].scalarType));
      }
    }
    return inputs;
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
