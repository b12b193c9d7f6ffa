nsa_add_library(NSAMPI INTERNAL SOURCES *.cpp LINK NSACPU NSAScheduling)
