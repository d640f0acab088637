"""Where a library's calls run: devices, guarded memory, waiting, launches and cache flushing."""
