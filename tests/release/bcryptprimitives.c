/* Rust seeds its hash maps from this library, which Wine 8 lacks. */
#include <windows.h>
/* After windows.h. */
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, (ULONG)count); }
