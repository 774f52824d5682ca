target_sources(xmprt PRIVATE
  HaloRecord.cpp
  MergeOverRanks.cpp
  Report.cpp
  ReportJson.cpp
  ReportTable.cpp
  Trace.cpp
  WholeFile.cpp)
