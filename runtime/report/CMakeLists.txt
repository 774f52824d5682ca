target_sources(xmprt PRIVATE
  Advice.cpp
  Bandwidth.cpp
  HaloRecord.cpp
  MergeOverRanks.cpp
  NestRecord.cpp
  Report.cpp
  ReportHtml.cpp
  ReportJson.cpp
  ReportTable.cpp
  RunSummary.cpp
  Sources.cpp
  Trace.cpp
  WholeFile.cpp)
