nsa_add_library(NSARunner INTERNAL
  SOURCES
  Calls.cpp
  Crashes.cpp
  GuardedMemory.cpp
  InlineValue.cpp
  MemoryPool.cpp
  Npy.cpp
  Report.cpp
  Runner.cpp
  Tensor.cpp
  Values.cpp

  LINK
  NSAAscendRunner
  NSARuntime
  NSASupport
)
