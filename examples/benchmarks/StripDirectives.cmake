# Copies the file FROM to TO without the XcalableMP directives whose text starts with PATTERN.
file(READ "${FROM}" text)
string(REGEX REPLACE "\n#pragma xmp ${PATTERN}([^\n]*\\\\\n)*[^\n]*" "\n" text "${text}")
file(WRITE "${TO}" "${text}")
