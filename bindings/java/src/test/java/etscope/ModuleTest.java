package etscope;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;

/** Real failures on the real runtime. tests/e2e/bindings/test_java.py makes the programs, and reads the traces. */
public class ModuleTest {
  private static final Tensor GOOD = Tensor.of(new float[4], 1, 4);
  private static final Tensor TOO_LARGE = Tensor.of(new float[] {1e4f, 1e4f, 1e4f, 1e4f}, 1, 4);

  static String path(String name) {
    String folder = System.getProperty("etscope.folder");
    assertTrue("run these through tests/e2e/bindings/test_java.py, or give -DskipTests", folder != null);
    return folder + "/" + name;
  }

  private static ExecuTorchException failure(int code, String mentioned, ThrowingRunnable call) {
    ExecuTorchException thrown = assertThrows(ExecuTorchException.class, call);
    assertEquals(thrown.getMessage(), code, thrown.getErrorCode());
    assertTrue(thrown.getMessage(), thrown.getDetailedError().contains(mentioned));
    assertTrue(thrown.getMessage().endsWith(thrown.getDetailedError()));
    return thrown;
  }

  private static void refused(String mentioned, ThrowingRunnable call) {
    assertTrue(failure(0x12, mentioned, call) instanceof InvalidArgumentException);
  }

  private static ExecuTorchException failureToLoad(int code, String mentioned, String program) {
    ExecuTorchException thrown =
        failure(
            code,
            mentioned,
            () -> {
              try (Module module = Module.load(path(program))) {
                module.loadMethod("forward");
              }
            });
    assertFalse(thrown instanceof InvalidArgumentException);
    return thrown;
  }

  @Test
  public void valuesOfEachKindGoInAndComeOut() {
    float[] elements = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    try (Module module = Module.load(path("mixed.pte"))) {
      Tensor indices = Tensor.of(new long[] {-1, 0, 1L << 40}, 3);
      Object[] outputs = module.forward(Tensor.of(elements, 1, 2, 2, 3), indices, 3, 0.5, true);
      Tensor doubled = (Tensor) outputs[0];
      assertEquals("FLOAT32 [1, 2, 2, 3]", doubled.toString());
      assertArrayEquals(new float[] {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22}, doubled.toFloats(), 0);
      assertEquals(2f, doubled.bytes().getFloat(4), 0);
      assertArrayEquals(new long[] {-2, 0, 1L << 41}, ((Tensor) outputs[1]).toLongs());
      assertArrayEquals(new Object[] {3L, 0.5, true}, Arrays.copyOfRange(outputs, 2, 5));
    }
  }

  @Test
  public void anIndexOutOfRangeNamesItsInstructionAndCause() {
    try (Module module = Module.load(path("lookup.pte"))) {
      ExecuTorchException thrown = failure(0x12, ">= weight.size(0) 10", () -> module.forward(TOO_LARGE));
      assertTrue(thrown instanceof InvalidArgumentException);
      assertTrue(thrown.getMessage().startsWith("[ExecuTorch Error 0x12] "));
      assertEquals("forward", thrown.getMethodName());
      assertEquals(4, thrown.getInstruction());
      assertEquals("aten::embedding.out", thrown.getOperator());
      assertTrue(thrown.getLogLines()[0].startsWith("E op_embedding.cpp:"));
      assertTrue(Arrays.asList(Module.readLogBuffer()).contains(thrown.getLogLines()[0]));
      assertEquals(1, module.forward(GOOD).length);
    }
  }

  @Test
  public void aMissingOperatorIsNamed() {
    assertEquals("aten::abz.out", failureToLoad(0x14, "aten::abz.out", "no_operator.pte").getOperator());
  }

  @Test
  public void aMissingBackendIsNamed() {
    assertEquals("MissingBackend", failureToLoad(0x20, "MissingBackend", "no_backend.pte").getOperator());
  }

  @Test
  public void aMissingOrCutFileIsNamed() {
    assertNull(failureToLoad(0x22, "absent.pte", "absent.pte").getOperator());
    failureToLoad(0x23, "cut.pte", "cut.pte");
    Module.Options options = new Module.Options().data(path("absent.ptd"));
    failure(0x22, "absent.ptd", () -> Module.load(path("lookup.pte"), options));
  }

  @Test
  public void logTextThatIsNotUtf8IsSafe() {
    String name = "Bad\ufffd\ufffd\ud83d\ude00Name\ufffd";
    assertEquals(name, failureToLoad(0x20, "Name", "not_utf8.pte").getOperator());
    assertTrue(Arrays.toString(Module.readLogBuffer()).contains("Bad"));
  }

  @Test
  public void aWrongInputIsDescribed() {
    try (Module module = Module.load(path("lookup.pte"))) {
      ThrowingRunnable wrongShape = () -> module.forward(Tensor.of(new float[5], 1, 5));
      assertTrue(failure(0x10, "[1, 5]", wrongShape) instanceof InvalidArgumentException);
      refused("int32", () -> module.forward(Tensor.of(new int[4], 1, 4)));
      refused("input", () -> module.forward(GOOD, GOOD));
      refused("input 0 is a String", () -> module.forward("text"));
    }
  }

  @Test
  public void manyInputsDoNotExhaustLocalReferences() {
    Object[] inputs = new Object[1000];
    Arrays.fill(inputs, GOOD);
    try (Module module = Module.load(path("lookup.pte"))) {
      refused("1000", () -> module.forward(inputs));
    }
  }

  @Test
  public void badArgumentsAreRefusedBeforeTheyReachNativeCode() {
    refused("null", () -> Module.load(null));
    refused("NUL", () -> Module.load("a\0b"));
    refused("positive", () -> new Module.Options().traceSize(-1));
    refused("null", () -> Tensor.of((float[]) null, 1));
    refused("negative", () -> Tensor.of(new float[4], -2, -2));
    refused("do not make", () -> Tensor.of(new float[0], 1L << 32, 1L << 32));
    refused("do not make", () -> Tensor.of(DType.FLOAT16, ByteBuffer.allocate(3), 2));
    refused("not INT32", GOOD::toInts);
  }

  @Test
  public void aClosedModuleThrows() {
    Module module = Module.load(path("lookup.pte"));
    module.close();
    module.close();
    failure(0x02, "closed", () -> module.forward(GOOD));
  }

  @Test
  public void modulesThatFailOnTwoThreadsEachGetTheirOwnLog() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(2);
    Future<?> running = threads.submit(() -> failOften("lookup.pte", 0x12, "op_embedding.cpp", "abz"));
    Future<?> loading = threads.submit(() -> failOften("no_operator.pte", 0x14, "abz", "op_embedding.cpp"));
    threads.shutdown();
    running.get();
    loading.get();
  }

  private static void failOften(String program, int code, String own, String others) {
    try (Module module = Module.load(path(program))) {
      for (int i = 0; i < 50; i++) {
        assertFalse(failure(code, own, () -> module.forward(TOO_LARGE)).getMessage().contains(others));
      }
    }
  }

  @Test
  public void tracingIsSwitchedAndSaved() {
    try (Module module = Module.load(path("lookup.pte"))) {
      for (boolean on : new boolean[] {true, false, false, true, true}) {
        module.setTracing(on);
        module.forward(GOOD);
      }
      module.saveTrace(path("trace \ud83d\ude00.ets"));
      module.saveEtdump(path("trace.etdp"));
      failure(0x22, "no/such", () -> module.saveTrace(path("no/such/folder.ets")));
    }
  }

  @Test
  public void attributesAndPositionsGoIntoTheTrace() {
    try (Module module = Module.load(path("decoder.pte"), new Module.Options().threads(3))) {
      module.setAttribute("device", "old");
      module.setAttribute("device", "Pixel \u00b5");
      module.setAttribute("taken back", "secret");
      module.setAttribute("taken back", null);
      refused("key", () -> module.setAttribute("", "value"));
      failure(
          0x21, "no room", () -> module.setAttribute("long", new String(new char[1 << 20]).replace('\0', 'x')));

      Tensor token = Tensor.of(new long[] {7}, 1, 1);
      module.forward(token, Tensor.of(new long[] {100}, 1));
      module.setPosition(5);
      module.run("tokens_last", token, token);
      module.run("tokens_last", token, token);
      module.saveTrace(path("attributes.ets"));
    }
  }

  @Test
  public void theFlightRecorderIsAFileFromTheStart() {
    Module.Options options = new Module.Options().flightRecorder(path("flight.ets")).traceSize(1 << 16);
    try (Module module = Module.load(path("lookup.pte"), options.threads(1))) {
      assertEquals(1 << 16, new File(path("flight.ets")).length());
      failure(0x12, "embedding", () -> module.forward(TOO_LARGE));
    }
  }
}
