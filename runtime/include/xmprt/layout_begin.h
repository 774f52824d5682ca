/* Under -fpack-struct or -fshort-enums, our types must keep the layout that the runtime has. */
#ifdef XMPRT_OTHER_LAYOUT
#ifndef __clang__
#pragma GCC push_options
#pragma GCC optimize("no-pack-struct")
#endif
#pragma pack(push, 16)
#define enum enum __attribute__((__mode__(__SI__)))
#endif
