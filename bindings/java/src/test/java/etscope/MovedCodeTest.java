package etscope;

import static etscope.ModuleTest.path;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import etscope.ExecutorchRuntimeException.ExecutorchInvalidArgumentException;
import java.nio.BufferOverflowException;
import java.nio.FloatBuffer;
import org.junit.Test;

/** Code as it is written for org.pytorch.executorch. */
public class MovedCodeTest {
  private static final long[] PAIR = {2};

  @Test
  public void valuesOfEachKindGoInAndComeOut() {
    Module module = Module.load(path("mixed.pte"), Module.LOAD_MODE_MMAP);
    EValue[] outputs =
        module.forward(
            EValue.from(Tensor.ones(new long[] {1, 2, 2, 3}, DType.FLOAT)),
            EValue.from(Tensor.fromBlob(new long[] {-1, 0, 4}, new long[] {3})),
            EValue.from(3),
            EValue.from(0.5),
            EValue.from(true));
    module.destroy();
    assertEquals(DType.FLOAT, outputs[0].toTensor().dtype());
    assertEquals(12, outputs[0].toTensor().numel());
    assertEquals(2, outputs[0].toTensor().getDataAsFloatArray()[11], 0);
    assertArrayEquals(new long[] {-2, 0, 8}, outputs[1].toTensor().getDataAsLongArray());
    assertEquals(3, outputs[2].toInt());
    assertEquals(0.5, outputs[3].toDouble(), 0);
    assertTrue(outputs[4].isBool() && outputs[4].toBool());
    assertThrows(IllegalStateException.class, outputs[2]::toTensor);
    assertThrows(IllegalStateException.class, outputs[1].toTensor()::getDataAsFloatArray);
    assertThrows(IllegalStateException.class, module::getMethods);
  }

  @Test
  public void aTensorSharesABufferAndCopiesAnArray() {
    float[] array = {1, 2};
    FloatBuffer buffer = Tensor.allocateFloatBuffer(2).put(array);
    EValue copied = EValue.from(Tensor.fromBlob(array, new long[] {1, 2}));
    EValue shared = EValue.from(Tensor.fromBlob(buffer, new long[] {1, 2}));
    array[0] = 10;
    buffer.put(0, 10);
    try (Module module = Module.load(path("methods.pte"))) {
      assertArrayEquals(
          new float[] {2, 4}, module.execute("dynamic", copied)[0].toTensor().getDataAsFloatArray(), 0);
      assertArrayEquals(
          new float[] {20, 4}, module.execute("dynamic", shared)[0].toTensor().getDataAsFloatArray(), 0);
    }
  }

  @Test
  public void eachTypeKeepsItsElements() {
    assertArrayEquals(new byte[] {-1, 2}, Tensor.fromBlob(new byte[] {-1, 2}, PAIR).getDataAsByteArray());
    assertArrayEquals(
        new byte[] {-1, 2}, Tensor.fromBlobUnsigned(new byte[] {-1, 2}, PAIR).getDataAsUnsignedByteArray());
    assertArrayEquals(new int[] {-1, 2}, Tensor.fromBlob(new int[] {-1, 2}, PAIR).getDataAsIntArray());
    assertArrayEquals(
        new double[] {-1, 2}, Tensor.fromBlob(new double[] {-1, 2}, PAIR).getDataAsDoubleArray(), 0);
    assertArrayEquals(new double[] {1, 1}, Tensor.ones(PAIR, DType.DOUBLE).getDataAsDoubleArray(), 0);
    assertArrayEquals(new int[2], Tensor.zeros(PAIR, DType.INT32).getDataAsIntArray());
    assertThrows(IllegalArgumentException.class, () -> Tensor.fromBlob(new int[3], PAIR));
    assertThrows(
        IllegalArgumentException.class, () -> Tensor.zeros(new long[] {1L << 32, 1L << 32}, DType.INT8));
    assertThrows(
        BufferOverflowException.class, () -> Tensor.ones(PAIR, DType.FLOAT).copyDataInto(FloatBuffer.allocate(1)));
  }

  @Test
  public void halvesAreConvertedToFloats() {
    short[] bits = {0x3c00, (short) 0xc100, 0x7bff, 0x0001, 0x7c00, 0x7e00};
    float[] values = {1, -2.5f, 65504, 0x1p-24f, Float.POSITIVE_INFINITY, Float.NaN};
    Tensor tensor = Tensor.fromBlob(bits, new long[] {6});
    assertEquals(DType.HALF, tensor.dtype());
    assertArrayEquals(bits, tensor.getDataAsShortArray());
    assertArrayEquals(values, tensor.getDataAsFloatArray(), 0);
  }

  @Test
  public void valuesAreSerialisedBigEndian() {
    byte[] tensor = {1, 3, 1, 0, 0, 0, 2, 0, 0, 1, 2, -1, -1, -1, -1};
    assertArrayEquals(tensor, EValue.from(Tensor.fromBlob(new int[] {258, -1}, PAIR)).toByteArray());
    assertArrayEquals(new int[] {258, -1}, EValue.fromByteArray(tensor).toTensor().getDataAsIntArray());
    assertEquals("a", EValue.fromByteArray(new byte[] {2, 0, 0, 0, 1, 'a'}).toStr());
    assertEquals(-7, EValue.fromByteArray(EValue.from(-7).toByteArray()).toInt());
    assertThrows(IllegalArgumentException.class, () -> EValue.fromByteArray(new byte[] {1, 3, 1, 0}));
  }

  @Test
  public void withNoInputsAMethodRunsOnOnes() {
    try (Module module = Module.load(path("methods.pte"), Module.LOAD_MODE_MMAP_USE_MLOCK)) {
      assertArrayEquals(new float[] {3, 3}, module.execute("scaled")[0].toTensor().getDataAsFloatArray(), 0);
      assertArrayEquals(new float[] {2, 2}, module.execute("half")[0].toTensor().getDataAsFloatArray(), 0);
    }
  }

  @Test
  public void methodsAndTheirBackendsAreListed() {
    try (Module methods = Module.load(path("methods.pte"), Module.LOAD_MODE_FILE, 2);
        Module demo = Module.load(path("demo.pte"), Module.LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS, 3)) {
      assertArrayEquals(new String[] {"channels_last", "dynamic", "half", "scaled"}, methods.getMethods());
      assertArrayEquals(new String[0], methods.getMethodMetadata("half").getBackends());
      assertArrayEquals(new String[] {"XnnpackBackend"}, demo.getMethodMetadata("forward").getBackends());
      assertThrows(IllegalArgumentException.class, () -> demo.getMethodMetadata("half"));
    }
  }

  @Test
  public void exceptionsHaveTheirNames() {
    try (Module module = Module.load(path("lookup.pte"))) {
      ExecutorchRuntimeException missing =
          assertThrows(ExecutorchRuntimeException.class, () -> module.execute("absent"));
      assertEquals(ExecutorchRuntimeException.INVALID_ARGUMENT, missing.getErrorCode());
      assertThrows(ExecutorchInvalidArgumentException.class, () -> module.forward(EValue.from("text")));
    }
  }

  @Test
  public void anEtdumpIsWrittenOnceThereIsARun() {
    Module.load(path("demo.pte"), Module.LOAD_MODE_FILE, 5).destroy();
    try (Module module = Module.load(path("demo.pte"))) {
      assertFalse(module.etdump(path("moved.etdp")));
      module.forward();
      module.forward();
      assertTrue(module.etdump(path("moved.etdp")));
      module.saveTrace(path("default_threads.ets"));
    }
  }
}
