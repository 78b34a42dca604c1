class MemoryProvider:
    pass
