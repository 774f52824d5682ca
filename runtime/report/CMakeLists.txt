target_sources(xmprt PRIVATE HaloRecord.cpp Report.cpp ReportJson.cpp ReportTable.cpp Trace.cpp)
