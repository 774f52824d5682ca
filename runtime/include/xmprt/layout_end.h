/* Ends layout_begin.h. */
#ifdef XMPRT_OTHER_LAYOUT
#undef enum
#pragma pack(pop)
#ifndef __clang__
#pragma GCC pop_options
#endif
#endif
