# It names only the rooms that it needs, since CI builds it once more for ThreadSanitizer.
teralimb_test(journal_tests
  faults_test.cpp journal_test.cpp power_cuts.cpp replay_test.cpp restart_test.cpp ../support/numbers.cpp
  LIBRARIES teralimb_integer teralimb_engine teralimb_journal teralimb_product teralimb_plan
            teralimb_kernels_common teralimb_kernels_cpu teralimb_kernels_cuda teralimb_storage)

foreach(call fdatasync fsync pwrite)
  target_link_options(journal_tests PRIVATE LINKER:--wrap=${call})
endforeach()
