# cmake -DCOMMAND=... -DSTATUS=N -DONCE=REGEX [-DTRACE_EVENTS=N] -P ExpectRun.cmake
# Runs a job, which must end with that status and print exactly one match of the expression.
file(REMOVE trace.log)
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output
                ERROR_VARIABLE output TIMEOUT 100)
string(REPLACE ";" "," output "${output}")
string(REGEX MATCHALL "${ONCE}" matches "${output}")
list(LENGTH matches count)
if(NOT status STREQUAL STATUS OR NOT count EQUAL 1)
  message(FATAL_ERROR "Expected status ${STATUS} and one match of '${ONCE}'; "
                      "got status ${status} and ${count}:\n${output}")
endif()

if(TRACE_EVENTS)
  file(READ trace.log trace)
  string(JSON count LENGTH "${trace}" traceEvents)
  if(NOT count EQUAL TRACE_EVENTS)
    message(FATAL_ERROR "Expected ${TRACE_EVENTS} events in trace.log:\n${trace}")
  endif()
endif()
