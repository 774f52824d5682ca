target_sources(xmprt PRIVATE ArrayInquiry.cpp MappingInquiry.cpp System.cpp)
