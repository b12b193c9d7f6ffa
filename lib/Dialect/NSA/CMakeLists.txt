nsa_add_library(NSADialect
  SOURCES
    IR/Bytecode.cpp
    IR/Canonicalization.cpp
    IR/CheckOp.cpp
    IR/Chip.cpp
    IR/NSADialect.cpp
    IR/NSAOps.cpp
    IR/ShapeInterfaces.cpp
    Shape/Compress.cpp
    Shape/FeedsRepeat.cpp
    Shape/FillDiagonal.cpp
    Shape/GeluGrad.cpp
    Shape/IRShapeEvaluator.cpp
    Shape/ShapeEvaluator.cpp
    Shape/TypeMerging.cpp)

add_subdirectory(Transforms)
