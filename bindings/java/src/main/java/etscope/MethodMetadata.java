package etscope;

/** What a program says of one of its methods. */
public final class MethodMetadata {
  private final String name;
  private final String[] backends;

  MethodMetadata(String name, String[] backends) {
    this.name = name;
    this.backends = backends;
  }

  public String getName() {
    return name;
  }

  /** The backends that the method delegates to, each once. */
  public String[] getBackends() {
    return backends.clone();
  }
}
